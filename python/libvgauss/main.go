// Command libvgauss is the C interface of package bridge, built with -buildmode=c-shared. The caller
// numbers the jobs, and owns all memory that crosses.
package main

/*
#include <stdint.h>
typedef struct { void *data; int64_t size; } vgauss_buffer;
*/
import "C"

import (
	"time"
	"unsafe"

	"github.com/vgauss/vgauss/python/internal/bridge"
)

func main() {}

func view(buffers *C.vgauss_buffer, count C.int64_t) [][]byte {
	views := make([][]byte, count)
	for i, b := range unsafe.Slice(buffers, count) {
		views[i] = unsafe.Slice((*byte)(b.data), b.size)
	}
	return views
}

//export vgauss_start
func vgauss_start(job C.int64_t, request *C.char, buffers *C.vgauss_buffer, count, now C.int64_t) {
	bridge.Start(int64(job), []byte(C.GoString(request)), view(buffers, count), now != 0)
}

// vgauss_wait returns 1 if the job has a message, and then fills in the sizes of its head and body.
//
//export vgauss_wait
func vgauss_wait(job, milliseconds C.int64_t, head, body *C.int64_t) C.int {
	message := bridge.Wait(int64(job), time.Duration(milliseconds)*time.Millisecond)
	if message == nil {
		return 0
	}
	*head, *body = C.int64_t(len(message.Head)), C.int64_t(message.Size())
	return 1
}

//export vgauss_take
func vgauss_take(job C.int64_t, head, body unsafe.Pointer) {
	message := bridge.Take(int64(job))
	copy(unsafe.Slice((*byte)(head), len(message.Head)), message.Head)
	message.CopyBody(unsafe.Slice((*byte)(body), message.Size()))
}

//export vgauss_answer
func vgauss_answer(job C.int64_t, replies *C.vgauss_buffer, count C.int64_t) {
	bridge.Answer(int64(job), view(replies, count))
}

//export vgauss_release
func vgauss_release(id C.int64_t) { bridge.Release(int64(id)) }
