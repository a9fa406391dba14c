module example.test/duration

go 1.21
