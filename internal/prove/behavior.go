package prove

import (
	"context"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

func (t *trial) checkBehavior(context.Context, time.Time) error {
	t.Proof.Behavior = behaviorOf(report.BehaviorUnchecked, "this build cannot compare behavior")
	return nil
}

func (t *trial) generate(context.Context, reach, time.Time) ([]measure.Subject, error) {
	return nil, nil
}
