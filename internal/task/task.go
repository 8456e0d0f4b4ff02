// Package task runs functions side by side, and waits for them.
package task

import "sync"

// Group is sync.WaitGroup with the method Go, which Go 1.24 lacks.
type Group struct{ running sync.WaitGroup }

// Go runs f in a goroutine of its own.
func (g *Group) Go(f func()) {
	g.running.Add(1)
	go func() {
		defer g.running.Done()
		f()
	}()
}

// Wait returns when all the functions have.
func (g *Group) Wait() { g.running.Wait() }

// Pending is the outcome of a function that may still be running.
type Pending[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// Start runs f in a goroutine of its own.
func Start[T any](f func() (T, error)) *Pending[T] {
	p := &Pending[T]{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.value, p.err = f()
	}()
	return p
}

// Wait returns what the function returned. It may be called more than once.
func (p *Pending[T]) Wait() (T, error) {
	<-p.done
	return p.value, p.err
}

// Map calls f on all items at once, and returns the results in the items' order.
func Map[In, Out any](items []In, f func(In) Out) []Out {
	results := make([]Out, len(items))
	var group Group
	for i, item := range items {
		group.Go(func() { results[i] = f(item) })
	}
	group.Wait()
	return results
}
