package plan

import (
	"context"
	"sync"

	"k8s.io/utils/lru"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/judge/disruption"
)

// cachedPlans bounds the memory that callers with differing options can tie up.
const cachedPlans = 4

// Cache makes the plans of one Report when they are asked for, one at a time, and
// keeps the latest few. It is safe for concurrent use.
type Cache struct {
	view *disruption.View
	// words returns the Words for one plan.
	words func() Words

	mutex sync.Mutex
	made  *lru.Cache
}

// NewCache plans nothing yet.
func NewCache(view *disruption.View, words func() Words) *Cache {
	return &Cache{view: view, words: words, made: lru.New(cachedPlans)}
}

// Plan is Make. The caller must not change the result.
func (c *Cache) Plan(ctx context.Context, options v1.PlanOptions) (*v1.Plan, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if plan, isMade := c.made.Get(options); isMade {
		return plan.(*v1.Plan), nil
	}
	plan, err := Make(ctx, c.view, c.words(), options)
	if err != nil {
		return nil, err
	}
	c.made.Add(options, plan)
	return plan, nil
}
