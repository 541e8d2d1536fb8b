// Package v1 is Holdpoint's API for programs: the Report and the Plan, as
// `holdpoint check` and `holdpoint plan` print them with -o json and as the
// exporter serves them, and a client that asks an exporter for them.
//
// Nothing here is removed or changes its meaning. Later releases may add fields,
// and values of the string types, so a program should go by a Verdict and treat
// a value that it does not know as Unknown.
package v1
