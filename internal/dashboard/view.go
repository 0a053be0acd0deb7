package dashboard

import (
	"sync"
	"time"
)

const (
	// patience is how long a page waits for a view. Past it, the page shows what
	// it has, and its next poll shows the rest.
	patience = 30 * time.Millisecond
	idleTime = 15 * time.Minute
)

// A view is something that takes a pass over the store to work out. It is kept,
// and worked out again in the background while pages ask for it. On a small
// store that is quick enough for every page to be up to date.
type view[T any] struct {
	// load is given the last value, which it must not change.
	load func(last T) (T, error)
	// life, if set, is how long a value is good for.
	life time.Duration
	// rest is how many times its own length a slow load is followed by none.
	rest time.Duration

	mu          sync.Mutex
	value       T
	err         error
	ready       bool
	began, used time.Time // of the last finished load, and the last get
	outdated    time.Time // a load begun before this is out of date
	took        time.Duration
	loading     chan struct{}
}

// get gives the value, and whether there is one yet.
func (v *view[T]) get() (value T, ready bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	asked := time.Now()
	v.used = asked
	since, wait := asked.Add(-v.life), true
	if v.took > patience && v.began.After(v.outdated) {
		since, wait = since.Add(-v.rest*v.took), false
	}
	giveUp := time.After(patience)
	for waiting := true; waiting && (!v.ready || v.began.Before(since) || v.began.Before(v.outdated)); {
		if v.loading == nil {
			v.loading = make(chan struct{})
			go v.reload(v.value)
		}
		if done := v.loading; wait {
			v.mu.Unlock()
			select {
			case <-done:
				wait = v.succeeded()
			case <-giveUp:
				wait = false
			}
			v.mu.Lock()
		}
		waiting = wait
	}
	return v.value, v.ready, v.err
}

func (v *view[T]) succeeded() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.err == nil
}

func (v *view[T]) reload(last T) {
	began := time.Now()
	value, err := v.load(last)
	v.mu.Lock()
	defer v.mu.Unlock()
	if err == nil {
		v.value = value
	} else {
		v.outdated = began.Add(1) // a failure is not kept for the whole life
	}
	v.err, v.ready, v.began, v.took = err, true, began, time.Since(began)
	close(v.loading)
	v.loading = nil
}

// expire says that the store has changed.
func (v *view[T]) expire() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.outdated = time.Now()
}

func (v *view[T]) busy() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.loading != nil
}

func (v *view[T]) dropIfIdle() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.loading == nil && time.Since(v.used) > idleTime {
		var none T
		v.value, v.err, v.ready, v.took = none, nil, false, 0
	}
}

func together(work ...func()) {
	var all sync.WaitGroup
	for _, w := range work {
		all.Go(w)
	}
	all.Wait()
}
