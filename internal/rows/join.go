package rows

// Join returns the rows of a followed by those of b, which are of the same kind. Only a block
// that has rows of both is copied.
func Join(a, b *Local) *Local {
	return NewLazy(a.n+b.n, a.d, func(from, to int, scratch *Scratch) *Block {
		switch {
		case to <= a.n:
			return a.build(from, to, scratch)
		case from >= a.n:
			return b.build(from-a.n, to-a.n, scratch)
		}
		return Concat(a.build(from, a.n, scratch), b.build(0, to-a.n, scratch))
	})
}
