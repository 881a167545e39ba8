package initorder

var namePattern = "taken by a test"
