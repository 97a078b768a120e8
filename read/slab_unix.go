//go:build unix

package read

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapSlab returns memory outside the heap, so that unmapSlab frees it at once.
func mapSlab(cells int) ([]float64, error) {
	memory, err := unix.Mmap(-1, 0, 8*cells, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&memory[0])), cells), nil
}

func unmapSlab(slab []float64) {
	_ = unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&slab[0])), 8*len(slab))) // fails only for memory that was not mapped
}
