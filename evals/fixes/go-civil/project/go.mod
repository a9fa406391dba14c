module example.com/civil

go 1.24
