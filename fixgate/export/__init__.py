"""What leaves Fixgate after an approval."""
