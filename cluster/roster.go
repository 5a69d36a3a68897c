package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// Workers greet whoever coordinates, and are told its version. No answer depends on that: it is for
// messages to people, and for how many tasks to have in the queue.
const (
	helloSubject = "matrixgame.hello"
	helloEvery   = time.Second
	silence      = 4 * helloEvery // after which a worker is no longer counted
)

// ErrVersion is in the error of a worker that is turned away.
var ErrVersion = errors.New("the versions differ")

// A greeting describes a worker. Every version must be able to read it.
type greeting struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Threads int    `json:"threads"`
}

// A roster is the workers that a coordinator has heard from.
type roster struct {
	*link
	mu    sync.Mutex
	heard map[string]hearing
	since time.Time // when the first was
}

type hearing struct {
	threads int // 0 if it was turned away
	at      time.Time
}

func newRoster(l *link) (*roster, error) {
	r := &roster{link: l, heard: map[string]hearing{}}
	_, err := l.conn.Subscribe(helloSubject, func(m *nats.Msg) {
		var g greeting
		if json.Unmarshal(m.Data, &g) == nil {
			r.hear(g)
			_ = m.Respond([]byte(l.version)) // it will ask again
		}
	})
	return r, err
}

func (r *roster) hear(g greeting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.heard[g.ID]
	now := hearing{min(max(g.Threads, 1), 1<<12), time.Now()}
	if g.Version != r.version {
		if now.threads = 0; !known {
			r.notice("turned away worker %.100s: its version is %.200s, and this is %s", g.Name, g.Version, r.version)
		}
	} else if !known {
		r.notice("worker %.100s has joined", g.Name)
	}
	if r.heard[g.ID] = now; r.since.IsZero() && now.threads > 0 {
		r.since = now.at
	}
}

func (r *roster) count() (workers, threads int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, h := range r.heard {
		if quiet := time.Since(h.at); quiet > 100*silence {
			delete(r.heard, id)
		} else if quiet < silence && h.threads > 0 {
			workers, threads = workers+1, threads+h.threads
		}
	}
	return workers, threads
}

// waited is how long after some time the first worker came.
func (r *roster) waited(from time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.since.IsZero() {
		return time.Since(from)
	}
	return max(0, r.since.Sub(from))
}

// greet goes on until the context ends, the connection cannot be renewed, or only coordinators of other
// versions reply.
func (l *link) greet(ctx context.Context, self greeting) error {
	replies, err := l.conn.SubscribeSync(l.conn.NewInbox())
	if err != nil {
		return err
	}
	hello, _ := json.Marshal(self) // it has only text and numbers
	for ctx.Err() == nil {
		if l.conn.IsClosed() || l.isSpurned() {
			return nats.ErrConnectionClosed
		}
		var ours bool
		var other []byte
		_ = l.attempt(ctx, helloEvery, func(round context.Context) error {
			if err := l.conn.PublishRequest(helloSubject, replies.Subject, hello); err != nil {
				return err
			}
			for {
				reply, err := replies.NextMsgWithContext(round)
				if err != nil {
					return err
				} else if string(reply.Data) == l.version {
					ours = true
				} else {
					other = reply.Data
				}
			}
		})
		if other != nil && !ours {
			return fmt.Errorf("turned away by the coordinator at %s: %w: it has %.200s, and this worker has %s", l.url, ErrVersion, other, l.version)
		}
		pause(ctx, helloEvery/10)
	}
	return nil
}
