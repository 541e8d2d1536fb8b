package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// level is a finding's in the words that SARIF and GitHub share.
func level(f *v1.Finding) string {
	if f.Verdict() == v1.Safe {
		return "warning"
	}
	return "error"
}

func annotation(f *v1.Finding) string {
	return finding.Printable(fmt.Sprintf("%s %s: %s", f.Workload.Kind, f.Workload, f.Message)) + "\n" + string(f.Remedy)
}

// GitHub writes the workflow commands that annotate a pull request. Each is one line, so
// no text in a manifest can begin another.
func GitHub(w io.Writer, report *finding.Report) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	out := bufio.NewWriter(w)
	for _, f := range report.Unexplained() {
		if f.Waiver == nil {
			fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n", level(f), property.Replace(finding.Printable(f.File)), f.Line, f.Reason, data.Replace(annotation(f)))
		}
	}
	fmt.Fprintf(out, "::notice title=Holdpoint::%s\n", data.Replace(headline(report)+": "+report.Summary))
	return out.Flush()
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

type sarifResult struct {
	RuleID       string             `json:"ruleId"`
	Level        string             `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    [1]sarifLocation   `json:"locations"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

// SARIF writes version 2.1.0 of the format that code scanning reads.
func SARIF(w io.Writer, report *finding.Report) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "Holdpoint"
	for _, f := range report.Unexplained() {
		if rule := (sarifRule{string(f.Reason)}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{RuleID: string(f.Reason), Level: level(f), Message: sarifText{annotation(f)}}
		place := &result.Locations[0].Physical
		place.Artifact.URI, place.Region.StartLine = (&url.URL{Path: filepath.ToSlash(f.File)}).String(), max(f.Line, 1)
		if f.Waiver != nil {
			result.Suppressions = []sarifSuppression{{"external", f.Waiver.Why}}
		}
		run.Results = append(run.Results, result)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Schema  string      `json:"$schema"`
		Version string      `json:"version"`
		Runs    [1]sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", [1]sarifRun{run}})
}
