package cluster

// Query is one of the configuration's queries, with a workload's names filled in.
type Query struct {
	PromQL string
	// Why says what a value above zero means.
	Why string
}

// Answers are what Prometheus last said, by PromQL. They are nil without a
// Prometheus to ask, and lack a query that has not been asked yet.
type Answers map[string]Answer

// Answer is what Prometheus said to one query. The zero value means that all is well.
type Answer struct {
	// AboveZero has a line for each of the first few series that are.
	AboveZero []string
	// Doubt says why the answer, if there was one, cannot show that all is well.
	Doubt string
}

// To returns the answer to a query. One that has not been asked is in doubt.
func (all Answers) To(query Query) (answer Answer, asked bool) {
	answer, asked = all[query.PromQL]
	switch {
	case all == nil:
		answer.Doubt = "it has a query, and there is no Prometheus to ask"
	case !asked:
		answer.Doubt = "Prometheus has not been asked its query yet"
	}
	return answer, asked
}
