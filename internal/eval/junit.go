package eval

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	XMLName   xml.Name    `xml:"testsuite"`
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	File    string      `xml:"file,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit gives the report as JUnit XML. A case that could not be run is an error
// there, and one that ran and did not hold is a failure.
func (r *Report) JUnit() ([]byte, error) {
	seconds := func(ms int64) string { return fmt.Sprintf("%.3f", float64(ms)/1000) }
	suite, total := junitSuite{Name: r.Suite, Tests: r.Total, Timestamp: strings.TrimSuffix(r.Timestamp, "Z")}, int64(0)
	for _, res := range r.Cases {
		c := junitCase{Name: res.ID, Class: strings.TrimSuffix("eval."+res.Agent, "."), File: res.Path, Time: seconds(res.DurationMS)}
		if lines := res.Failures(); len(lines) > 0 {
			fault := &junitFault{Message: lines[0], Type: res.class(), Text: strings.Join(lines, "\n")}
			if res.Error != nil {
				c.Error = fault
				suite.Errors++
			} else {
				c.Failure = fault
				suite.Failures++
			}
		}
		suite.Cases, total = append(suite.Cases, c), total+res.DurationMS
	}
	suite.Time = seconds(total)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), data...), '\n'), err
}
