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
