package plan

// MakeWithin is Make with another limit on its work.
var MakeWithin = makeWithin
