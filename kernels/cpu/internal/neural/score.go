package neural

import (
	"math"

	"github.com/matrixgame/matrixgame/kernels"
)

// score is kernels.Score.
func (b *block) score(op *kernels.Op, lesson *kernels.Lesson, samples []float32) {
	at, actions := b.plan.Record(), b.plan.Outputs
	heads, deltas, scores := b.slots[op.In], b.slots[op.Out].cells, b.slots[op.With].cells
	for i, start := range b.records[:b.rows] {
		record, head, delta := samples[start:][:at.Width], heads.cells[i*heads.stride:], deltas[i*heads.stride:]
		targets, legal, weight := record[at.Targets:at.Legal], record[at.Legal:at.Weight], record[at.Weight]
		var loss float32
		if lesson.CrossEntropy {
			loss = crossEntropy(delta, head, targets, legal, weight)
		} else {
			loss = squaredError(delta, head, targets, legal, weight)
		}
		if at.Value < at.Width {
			miss := head[actions] - record[at.Value]
			loss += lesson.ValueWeight * miss * miss
			delta[actions] = 2 * weight * lesson.ValueWeight * miss
		}
		scores[i*line], scores[i*line+1] = weight*loss, weight
	}
}

// ifLegal is x, or 0 even if x is NaN. A branch here would be mispredicted for many a sample.
func ifLegal(legal, x float32) float32 {
	const one = 29 // a bit that is set in 1 and clear in 0
	return math.Float32frombits(math.Float32bits(x) & -(math.Float32bits(legal) >> one & 1))
}

func squaredError(delta, outputs, targets, legal []float32, weight float32) (loss float32) {
	for j, target := range targets {
		miss := ifLegal(legal[j], outputs[j]-target)
		loss += miss * miss
		delta[j] = 2 * weight * miss
	}
	return loss
}

func crossEntropy(delta, logits, targets, legal []float32, weight float32) (loss float32) {
	// Smaller probabilities would change nothing, but make subnormal gradients.
	const leastLogit = -40
	top := float32(math.Inf(-1))
	for j := range targets {
		if legal[j] != 0 {
			top = max(top, logits[j])
		}
	}
	var sum, mass float32
	for j, target := range targets {
		if delta[j] = 0; legal[j] != 0 {
			logit := logits[j] - top
			if logit > leastLogit {
				delta[j] = float32(math.Exp(float64(logit)))
			}
			sum, mass, loss = sum+delta[j], mass+target, loss-target*logit
		}
	}
	if sum == 0 { // no action is legal, or a logit is NaN
		return loss
	}
	share := mass / sum
	for j, target := range targets {
		delta[j] = weight * (delta[j]*share - ifLegal(legal[j], target))
	}
	return loss + mass*float32(math.Log(float64(sum)))
}
