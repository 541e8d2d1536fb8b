package gate

import (
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/holdpoint/holdpoint/internal/input/state"
	"github.com/holdpoint/holdpoint/internal/judge/engine"
)

// refusingTransport stands for an API server, and fails each request.
type refusingTransport struct{}

var errRequested = errors.New("a request was made")

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, errRequested }

func TestOnlyAnEvaluationIsStored(t *testing.T) {
	client := typedcorev1.NewForConfigOrDie(&rest.Config{Transport: refusingTransport{}})
	loop := NewLoop(Options{State: &state.Mirror{Store: state.NewStore(client, types.NamespacedName{Namespace: "ops", Name: "state"})}})
	storeOverClosedGate := func(p *publication) error {
		return loop.store(t.Context(), p, state.Contents{state.GateKey: `{"closed":true}`}, &keyErrors{}, rate.NewLimiter(0, 1))
	}
	if err := storeOverClosedGate(&publication{waiting: errNotLoaded}); err != nil {
		t.Errorf("while waiting for the first evaluation: %v", err)
	}
	if err := storeOverClosedGate(&publication{evaluation: &engine.Evaluation{}}); !errors.Is(err, errRequested) {
		t.Errorf("an open gate was not stored; error: %v", err)
	}
}

// state.CheckGate speaks for the latch, so it must refuse what the latch cannot decode.
func TestEveryFieldOfTheLatchIsChecked(t *testing.T) {
	for field := range reflect.TypeFor[latch]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		damaged := `{"closed": true, "` + name + `": [[]]}`
		if state.CheckGate(state.Contents{state.GateKey: damaged}) == nil {
			t.Errorf("%s passes", damaged)
		}
	}
}
