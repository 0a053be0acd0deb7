package server

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// No label holds what a client chose, so the number of series is bounded.
type metrics struct {
	registry                    *prometheus.Registry
	requests, decisions, faults *prometheus.CounterVec
	webhooks                    *prometheus.CounterVec
	seconds                     *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.requests = m.counter("requests", "HTTP requests answered.", "route", "status")
	m.decisions = m.counter("decisions", "Events judged.", "agent", "event", "verdict")
	m.faults = m.counter("failed_closed", "Events that could not be checked.", "agent")
	m.webhooks = m.counter("webhooks", "Attempts to send a security event.", "outcome")
	m.seconds = promauto.With(m.registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "remit_request_seconds", Help: "Time to answer a request.", Buckets: prometheus.ExponentialBuckets(0.000125, 4, 10),
	}, []string{"route"})
	return m
}

func (m *metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Name: "remit_" + name + "_total", Help: help}, labels)
}

func (m *metrics) answered(route string, status int) {
	m.requests.WithLabelValues(route, strconv.Itoa(cmp.Or(status, http.StatusOK))).Inc()
}

// Counter adds remit_NAME_total to /metrics.
func (s *Server) Counter(name, help string, labels ...string) *prometheus.CounterVec {
	return s.metrics.counter(name, help, labels...)
}

func (s *Server) getMetrics(w http.ResponseWriter, r *Request) error {
	if !r.Caller.May(Viewer, "") {
		return Errorf(http.StatusForbidden, "the metrics cover every agent: use a key from `remit key new --role viewer`")
	}
	promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}).ServeHTTP(w, r.Request)
	return nil
}
