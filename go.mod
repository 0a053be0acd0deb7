module remit

go 1.26
