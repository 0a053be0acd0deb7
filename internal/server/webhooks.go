package server

import (
	"context"

	"remit/internal/webhook"
)

// Notify sends critical security events to a receiver for as long as Serve runs.
func (s *Server) Notify(h *webhook.Hook) {
	h.Report = func(outcome string, err error) {
		s.metrics.webhooks.WithLabelValues(outcome).Inc()
		if err != nil {
			s.Log.Warn("webhook "+outcome, "receiver", h.Host(), "error", err.Error())
		}
	}
	s.Go(func(ctx context.Context) {
		Every(ctx, webhook.Interval, func() {
			if err := h.Deliver(ctx); err != nil {
				s.Log.Debug("webhooks wait for the store", "error", err.Error())
			}
		})
	})
}
