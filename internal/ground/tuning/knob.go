package tuning

// K is scratch.
var K [16]int
