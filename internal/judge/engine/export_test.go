package engine

// EvaluateWith is Evaluate with checks that a test has made up.
var EvaluateWith = evaluate
