package probe

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/holdpoint/holdpoint/internal/systems"
)

const (
	// maxReply allows for a broker with thousands of partitions. Only maxKept of it is held.
	maxReply = 32 << 20
	maxKept  = 256 << 10
	maxLine  = 64 << 10
)

var errMalformed = errors.New("malformed reply")

// read asks one question over a connection, and returns the reply as series.
func read(conn io.ReadWriter, host string, probe *systems.Probe) (model.Vector, error) {
	limited := &io.LimitedReader{R: conn, N: maxKept}
	reply := bufio.NewReader(limited)
	if probe.Info {
		return readInfo(conn, reply)
	}
	// Without a client there is no proxy, no redirect and no second connection.
	if _, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: holdpoint\r\nAccept: text/plain\r\nConnection: close\r\n\r\n", probe.Metrics+probe.Status, host); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(reply, nil) //nolint:bodyclose // Closing would read the rest; the caller hangs up.
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return nil, ErrWantsCredentials
	case probe.Status != "":
		return model.Vector{sample("status", nil, float64(response.StatusCode))}, nil
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("%w: status %d", errMalformed, response.StatusCode)
	}
	limited.N = maxReply
	samples, err := ReadSeries(response.Body, probe.Series())
	if limited.N <= 0 {
		return nil, fmt.Errorf("%w: too long", errMalformed)
	}
	return samples, err
}

func sample(name string, labels model.Metric, value float64) *model.Sample {
	metric := model.Metric{model.MetricNameLabel: model.LabelValue(name)}
	maps.Copy(metric, labels)
	return &model.Sample{Metric: metric, Value: model.SampleValue(value)}
}

// ReadSeries gives the parser only the lines of some series, since it holds all that it reads.
func ReadSeries(page io.Reader, names []string) (model.Vector, error) {
	var kept bytes.Buffer
	lines := bufio.NewScanner(page)
	lines.Buffer(nil, maxLine)
	for lines.Scan() && kept.Len() <= maxKept {
		line := lines.Bytes()
		if end := bytes.IndexAny(line, "{ \t"); end > 0 && slices.Contains(names, string(line[:end])) {
			kept.Write(line)
			kept.WriteByte('\n')
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	isCutShort := kept.Len() > maxKept
	families, err := parser.TextToMetricFamilies(&kept)
	if err != nil || isCutShort {
		return nil, errors.Join(errMalformed, err)
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
}

// readInfo sends INFO and, to a member of a cluster, CLUSTER INFO.
func readInfo(conn io.Writer, reply *bufio.Reader) (model.Vector, error) {
	text, err := command(conn, reply, "INFO")
	if err == nil && strings.Contains(text, "cluster_enabled:1") {
		var more string
		more, err = command(conn, reply, "CLUSTER INFO")
		text += "\n" + more
	}
	return infoAsSeries(text), err
}

func command(conn io.Writer, reply *bufio.Reader, words string) (string, error) {
	if _, err := io.WriteString(conn, words+"\r\n"); err != nil {
		return "", err
	}
	head, err := reply.ReadString('\n')
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(head, "-NOAUTH") || strings.HasPrefix(head, "-NOPERM") || strings.HasPrefix(head, "-DENIED") {
		return "", ErrWantsCredentials
	}
	digits, isText := strings.CutPrefix(strings.TrimSpace(head), "$")
	length, err := strconv.Atoi(digits)
	if !isText || err != nil || length < 0 || length > maxKept {
		return "", errMalformed
	}
	text := make([]byte, length+len("\r\n"))
	_, err = io.ReadFull(reply, text)
	return string(text), err
}

// infoAsSeries makes a series of each field. A number is its value. A word is its label
// value, and a=b,c=d are its labels; the value is then 1.
func infoAsSeries(text string) model.Vector {
	var samples model.Vector
	for line := range strings.Lines(text) {
		name, value, isField := strings.Cut(strings.TrimSpace(line), ":")
		if !isField {
			continue
		}
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			samples = append(samples, sample(name, nil, number))
			continue
		}
		labels := model.Metric{"value": model.LabelValue(value)}
		for pair := range strings.SplitSeq(value, ",") {
			if key, text, isPair := strings.Cut(pair, "="); isPair && key != model.MetricNameLabel {
				labels[model.LabelName(key)] = model.LabelValue(text)
			}
		}
		samples = append(samples, sample(name, labels, 1))
	}
	return samples
}
