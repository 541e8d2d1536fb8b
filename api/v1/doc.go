// Package v1 is Holdpoint's API for programs: the Report, as `holdpoint check
// -o json` prints it and as the exporter serves it, and a client that asks an
// exporter for it.
//
// Nothing here is removed or changes its meaning. Later releases may add fields,
// and values of the string types, so a program should go by a Verdict and treat
// a value that it does not know as Unknown.
package v1
