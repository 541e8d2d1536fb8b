// Package kubeauth admits HTTP requests by their Kubernetes bearer token.
package kubeauth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/holdpoint/holdpoint/internal/input/kubeclient"
)

const (
	admittedFor = time.Minute
	refusedFor  = 10 * time.Second
	// outageGrace keeps known callers admitted while the API server cannot be
	// asked, which is when they most need to see that Holdpoint is blind.
	outageGrace = 10 * time.Minute
	// reviewTimeout leaves time to answer within Prometheus's default of 10 s.
	reviewTimeout = 5 * time.Second
	cacheSize     = 1024

	// Unknown tokens are reviewed at a bounded rate, so that whoever can reach
	// the port cannot use it to flood the API server.
	strangersPerSecond, strangersBurst = 2, 20
)

// Guard asks the API server who a caller is and whether they may read.
type Guard struct {
	client      kubeclient.Interface
	metricsPath string
	log         *slog.Logger
	clock       cache.Clock
	// Refusals are kept apart so that junk tokens cannot evict real callers.
	admitted, refused *cache.LRUExpireCache
	strangers         *rate.Limiter
	reviews           singleflight.Group
}

// answer is the outcome for one token and one right.
type answer struct {
	status  int
	message string
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

// New returns a Guard. The client must be allowed to create TokenReviews and
// SubjectAccessReviews.
func New(client kubeclient.Interface, metricsPath string, log *slog.Logger) *Guard {
	return newGuard(client, metricsPath, log, systemClock{})
}

func newGuard(client kubeclient.Interface, metricsPath string, log *slog.Logger, clock cache.Clock) *Guard {
	return &Guard{
		client:      client,
		metricsPath: metricsPath,
		log:         log,
		clock:       clock,
		admitted:    cache.NewLRUExpireCacheWithClock(cacheSize, clock),
		refused:     cache.NewLRUExpireCacheWithClock(cacheSize, clock),
		strangers:   rate.NewLimiter(strangersPerSecond, strangersBurst),
	}
}

// Wrap passes on only the requests of callers who have the right to their path.
// Others get 401 without a valid token and 403 without the right.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := g.decide(r)
		switch answer.status {
		case http.StatusOK:
			next.ServeHTTP(w, r)
			return
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", `Bearer realm="holdpoint"`)
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, answer.message, answer.status)
	})
}

func (g *Guard) decide(r *http.Request) answer {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return answer{http.StatusUnauthorized, "Send a Kubernetes token as 'Authorization: Bearer TOKEN'."}
	}
	var result answer
	for _, right := range g.rightsTo(r.URL.Path) {
		result = g.check(r.Context(), token, right)
		if result.status == http.StatusOK || result.status == http.StatusUnauthorized {
			break
		}
	}
	return result
}

// check lets concurrent requests with one token share a review.
func (g *Guard) check(ctx context.Context, token string, right right) answer {
	key := fmt.Sprintf("%x %s", sha256.Sum256([]byte(token)), right)
	// The review is shared, so the first caller's going away must not end it.
	shared, _, _ := g.reviews.Do(key, func() (any, error) {
		return g.lookUp(context.WithoutCancel(ctx), key, token, right), nil
	})
	return shared.(answer)
}

// lookUp answers from the caches if it can, and else asks the API server.
func (g *Guard) lookUp(ctx context.Context, key, token string, right right) answer {
	now := g.clock.Now()
	if refusal, found := g.refused.Get(key); found {
		return refusal.(answer)
	}
	admittedAt, known := g.admitted.Get(key)
	if known && now.Sub(admittedAt.(time.Time)) < admittedFor {
		return answer{status: http.StatusOK}
	}
	if !known && !g.strangers.AllowN(now, 1) {
		return answer{http.StatusTooManyRequests, "Too many unknown tokens; try again."}
	}

	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	result, err := review(ctx, g.client, token, right)
	switch {
	case err != nil:
		g.log.Warn("Cannot check a caller's token", "err", err, "admitted", known)
		if known {
			return answer{status: http.StatusOK}
		}
		return answer{http.StatusServiceUnavailable, "The API server could not check the token; Holdpoint's log says why."}
	case result.status == http.StatusOK:
		g.admitted.Add(key, now, outageGrace)
	default:
		g.admitted.Remove(key)
		g.refused.Add(key, result, refusedFor)
	}
	return result
}
