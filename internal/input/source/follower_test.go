package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// muteServer has no streaming lists, and neither sends on a watch nor ends it.
// Its resourceVersion never changes, so no comparison shows that its data has.
type muteServer struct {
	t *testing.T
	// items is what a list gives. While it is nil, lists hang.
	items atomic.Pointer[[]corev1.ConfigMap]
}

func (s *muteServer) RoundTrip(r *http.Request) (*http.Response, error) {
	query, items := r.URL.Query(), s.items.Load()
	if r.URL.Path != "/api/v1/namespaces/ops/configmaps" || query.Get("fieldSelector") != "metadata.name=state" {
		s.t.Errorf("a role that is limited to the name would forbid %s", r.URL)
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: http.NoBody}
	switch {
	case query.Has("sendInitialEvents"):
		response.StatusCode = http.StatusBadRequest
	case query.Has("watch"):
		events, silence := io.Pipe()
		context.AfterFunc(r.Context(), func() { silence.CloseWithError(r.Context().Err()) })
		response.Body = events
	case items == nil:
		<-r.Context().Done()
		return nil, r.Context().Err()
	default:
		list, err := json.Marshal(corev1.ConfigMapList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}, ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: *items,
		})
		response.Body = io.NopCloser(bytes.NewReader(list))
		return response, err
	}
	return response, nil
}

func TestFollowerOutlivesADeadWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &muteServer{t: t}
		api, err := NewAPI(&rest.Config{Transport: server})
		if err != nil {
			t.Fatal(err)
		}
		follower := Follow[corev1.ConfigMap](api, corev1.SchemeGroupVersion.WithResource("configmaps"),
			types.NamespacedName{Namespace: "ops", Name: "state"},
			FollowOptions{StaleAfter: DefaultStaleAfter, Failed: func(string, string) {}, Log: slog.New(slog.DiscardHandler)})
		if _, err := follower.Latest(); !errors.Is(err, ErrNotRead) {
			t.Errorf("before it runs the error is %v", err)
		}
		server.items.Store(&[]corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "state"}, Data: map[string]string{"key": "value"}}})
		go follower.Run(t.Context(), func() {})
		synctest.Wait()

		for range 600 {
			if object, err := follower.Latest(); object == nil || object.Data["key"] != "value" || err != nil {
				t.Fatalf("a quiet object is %v, with the error %v", object, err)
			}
			time.Sleep(time.Second)
		}

		server.items.Store(nil)
		time.Sleep(2 * time.Minute)
		if object, err := follower.Latest(); object == nil || err == nil || !strings.Contains(err.Error(), "no word from the API server") {
			t.Errorf("with a silent server the object is %v, and the error %v", object, err)
		}

		server.items.Store(&[]corev1.ConfigMap{})
		time.Sleep(2 * time.Minute)
		if object, err := follower.Latest(); object != nil || err != nil {
			t.Errorf("after a deletion that no watch told of the object is %v, and the error %v", object, err)
		}
	})
}
