package kubeclient

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// muteServer has no streaming lists, and neither sends on a watch nor ends it.
type muteServer struct {
	// items is what a list gives. While it is nil, lists hang.
	items atomic.Pointer[[]corev1.ConfigMap]
}

func (s *muteServer) List(ctx context.Context, _ metav1.ListOptions) (*corev1.ConfigMapList, error) {
	items := s.items.Load()
	if items == nil {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return &corev1.ConfigMapList{Items: *items}, nil
}

func (*muteServer) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, errors.New("sendInitialEvents is forbidden")
	}
	return watch.NewFake(), nil
}

func TestFollowerOutlivesADeadWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &muteServer{}
		follower := Follow[*corev1.ConfigMap](server, "state")
		if _, err := follower.Latest(); !errors.Is(err, ErrNotRead) {
			t.Errorf("before it runs the error is %v", err)
		}
		server.items.Store(&[]corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: "state"}}})
		go follower.Run(t.Context(), func() {})
		synctest.Wait()

		for range 600 {
			if object, err := follower.Latest(); object == nil || err != nil {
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
