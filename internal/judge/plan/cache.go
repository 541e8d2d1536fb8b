package plan

import (
	"context"
	"slices"
	"sync"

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
	// made has the least recently asked for first.
	made []madePlan
}

type madePlan struct {
	options v1.PlanOptions
	plan    *v1.Plan
}

// NewCache plans nothing yet.
func NewCache(view *disruption.View, words func() Words) *Cache {
	return &Cache{view: view, words: words}
}

// Plan is Make. The caller must not change the result.
func (c *Cache) Plan(ctx context.Context, options v1.PlanOptions) (*v1.Plan, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.made, func(m madePlan) bool { return m.options == options }); i >= 0 {
		made := c.made[i]
		c.made = append(slices.Delete(c.made, i, i+1), made)
		return made.plan, nil
	}
	plan, err := Make(ctx, c.view, c.words(), options)
	if err != nil {
		return nil, err
	}
	if len(c.made) == cachedPlans {
		c.made = slices.Delete(c.made, 0, 1)
	}
	c.made = append(c.made, madePlan{options, plan})
	return plan, nil
}
