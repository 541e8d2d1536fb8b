// Package query asks Prometheus the configuration's queries, apart from any
// evaluation, so that a slow Prometheus delays no answer of Holdpoint's.
package query

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

const (
	// maxAnswerBytes keeps a query that selects a million series from taking Holdpoint's memory.
	maxAnswerBytes = 1 << 20
	maxSeriesShown = 5
)

func connect(address, httpConfigFile string) (promv1.API, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || !slices.Contains([]string{"http", "https"}, base.Scheme) {
		return nil, errors.New("--prometheus.url must be a URL such as http://prometheus.monitoring.svc:9090")
	}
	settings := &config.DefaultHTTPClientConfig
	if httpConfigFile != "" {
		if settings, _, err = config.LoadHTTPConfigFile(httpConfigFile); err != nil {
			return nil, fmt.Errorf("--prometheus.http-config-file: %w", err)
		}
	}
	httpClient, err := config.NewClientFromConfig(*settings, "prometheus")
	if err != nil {
		return nil, fmt.Errorf("--prometheus.http-config-file: %w", err)
	}
	httpClient.Transport = boundedTransport{httpClient.Transport}
	client, err := api.NewClient(api.Config{Address: address, Client: httpClient})
	if err != nil {
		return nil, fmt.Errorf("--prometheus.url: %w", err)
	}
	return promv1.NewAPI(valueChecker{client}), nil
}

// boundedTransport fails the reading of a body that is over maxAnswerBytes.
type boundedTransport struct{ next http.RoundTripper }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

var errNoValue = errors.New("a sample in its answer has no value")

// valueChecker refuses a sample without a value, which the client library takes for 0.
type valueChecker struct{ api.Client }

func (c valueChecker) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := c.Client.Do(ctx, request)
	if err == nil && response.StatusCode == http.StatusOK && lacksValue(body) {
		err = errNoValue
	}
	return response, body, err
}

// lacksValue leaves whatever else is wrong with an answer to the client library.
func lacksValue(body []byte) bool {
	var answer struct {
		Data struct {
			ResultType string
			Result     []json.RawMessage
		}
	}
	_ = json.Unmarshal(body, &answer)
	isTimeAndValue := func(pair []json.RawMessage) bool { return len(pair) == 2 && bytes.HasPrefix(pair[1], []byte(`"`)) }
	if answer.Data.ResultType == model.ValScalar.String() {
		return !isTimeAndValue(answer.Data.Result)
	}
	return answer.Data.ResultType == model.ValVector.String() && slices.ContainsFunc(answer.Data.Result, func(text json.RawMessage) bool {
		var sample struct{ Value, Histogram []json.RawMessage }
		return json.Unmarshal(text, &sample) != nil || (!isTimeAndValue(sample.Value) && sample.Histogram == nil)
	})
}

func ask(ctx context.Context, prometheus promv1.API, promQL string) (answer cluster.Answer) {
	// Every replica asks the same server, so a crash would take them all down.
	defer func() {
		if cause := recover(); cause != nil {
			answer = cluster.Answer{Doubt: fmt.Sprintf("Prometheus's answer could not be read: %.200v", cause)}
		}
	}()
	// The zero time leaves the moment to Prometheus, whose clock dated the samples.
	value, warnings, _, err := prometheus.Query(ctx, promQL, time.Time{})
	if err != nil {
		return cluster.Answer{Doubt: describeFailure(err)}
	}
	answer = interpret(value)
	// A server that gathers data from several stores says in a warning that one is missing.
	if len(warnings) > 0 && answer.Doubt == "" {
		answer.Doubt = fmt.Sprintf("Prometheus warns that its answer may be wrong: %.200s", warnings[0])
	}
	return answer
}

func describeFailure(err error) string {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "the answer is over 1 MiB; aggregate it, as with max()"
	}
	if errors.Is(err, errNoValue) {
		return "Prometheus answered, but " + errNoValue.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "Prometheus did not answer within --prometheus.timeout"
	}
	if refusal, ok := errors.AsType[*promv1.Error](err); ok {
		return fmt.Sprintf("Prometheus did not run the query: %.200s", refusal.Msg)
	}
	// The URL is left out, since it may hold a token and tenants read findings.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Sprintf("Prometheus did not answer: %.200s", err)
}

func interpret(value model.Value) cluster.Answer {
	var samples model.Vector
	switch value := value.(type) {
	case model.Vector:
		samples = value
	case *model.Scalar:
		samples = model.Vector{{Value: value.Value}}
	default:
		return cluster.Answer{Doubt: "the query must give an instant vector or a scalar"}
	}
	if len(samples) == 0 {
		return cluster.Answer{Doubt: "Prometheus has no data for the query"}
	}
	var answer cluster.Answer
	for _, sample := range samples {
		switch {
		case sample.Histogram != nil, math.IsNaN(float64(sample.Value)):
			answer.Doubt = "the query gives a value that is not a number"
		case sample.Value > 0:
			answer.AboveZero = append(answer.AboveZero, describeSample(sample))
		}
	}
	// Series come in any order, which must not look like a change.
	slices.Sort(answer.AboveZero)
	if more := len(answer.AboveZero) - maxSeriesShown; more > 0 {
		answer.AboveZero = append(slices.Clone(answer.AboveZero[:maxSeriesShown]), fmt.Sprintf("and %d more series above zero", more))
	}
	return answer
}

func describeSample(sample *model.Sample) string {
	if len(sample.Metric) == 0 {
		return fmt.Sprintf("the value is %.6g", float64(sample.Value))
	}
	return fmt.Sprintf("%.200s is %.6g", sample.Metric, float64(sample.Value))
}
