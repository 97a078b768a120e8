package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

var held sync.Map // by number

func lookup[T any](id int64) T {
	value, _ := held.Load(id)
	return value.(T)
}

// Message is a head of JSON and a body of bytes or numbers.
type Message struct {
	Head []byte
	body [][]byte
}

type head struct {
	Question bool     `json:"question,omitempty"`
	Value    any      `json:"value,omitempty"`
	Failure  *failure `json:"failure,omitempty"`
}

func newMessage(h head, body ...[]byte) *Message {
	content, err := json.Marshal(h)
	if err != nil {
		return newMessage(head{Failure: explain(err)})
	}
	return &Message{content, body}
}

// Size returns the length of the body.
func (m *Message) Size() (size int) {
	for _, part := range m.body {
		size += len(part)
	}
	return size
}

// CopyBody fills dst with the body.
func (m *Message) CopyBody(dst []byte) {
	for _, part := range m.body {
		dst = dst[copy(dst, part):]
	}
}

type job struct {
	cancel   context.CancelFunc
	running  sync.WaitGroup
	messages chan *Message
	waiting  *Message // seen by Wait, and not yet taken

	asking  sync.Mutex
	answers chan [][]byte
}

// Start begins a job, whose buffers must last until it is released. With now set, it runs to its
// end on the caller's thread, which is quicker for a short one; it must then ask no questions.
func Start(id int64, request []byte, buffers [][]byte, now bool) {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{cancel: cancel, messages: make(chan *Message, 2), answers: make(chan [][]byte, 1)}
	held.Store(id, j)
	run := func() { j.messages <- j.run(ctx, request, buffers) }
	if now {
		run()
	} else {
		j.running.Go(run)
	}
}

func (j *job) run(ctx context.Context, content []byte, buffers [][]byte) (m *Message) {
	defer func() {
		if cause := recover(); cause != nil {
			m = newMessage(head{Failure: &failure{internalFailure, fmt.Sprintf("vgauss failed inside: %v\n%s", cause, debug.Stack())}})
		}
	}()
	r := &request{buffers: buffers, send: j.ask}
	out, err := r.perform(ctx, content)
	if err != nil {
		return newMessage(head{Failure: explain(err)})
	}
	return newMessage(head{Value: out.value}, out.body...)
}

// ask is the job's remote.Transport.
func (j *job) ask(ctx context.Context, question []byte) ([][]byte, error) {
	j.asking.Lock()
	defer j.asking.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	j.messages <- newMessage(head{Question: true}, question)
	select {
	case replies := <-j.answers:
		return replies, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Wait returns the job's next message, or nil if none comes in time.
func Wait(id int64, patience time.Duration) *Message {
	j := lookup[*job](id)
	if len(j.messages) > 0 {
		j.waiting = <-j.messages
		return j.waiting
	}
	select {
	case j.waiting = <-j.messages:
		return j.waiting
	case <-time.After(patience):
		return nil
	}
}

// Take returns the message that Wait last did.
func Take(id int64) *Message { return lookup[*job](id).waiting }

// Answer gives a job a copy of the replies to its question.
func Answer(id int64, replies [][]byte) {
	for i := range replies {
		replies[i] = bytes.Clone(replies[i])
	}
	lookup[*job](id).answers <- replies
}

// Release forgets what is held under a number. A job has stopped by the time that it returns.
func Release(id int64) {
	value, _ := held.LoadAndDelete(id)
	if j, isJob := value.(*job); isJob {
		j.cancel()
		j.running.Wait()
	}
}
