package main

var _ = group("recursion", func() {
	routine("recur(dst, m, x, rowScale, colScale, left, right []float64)", func() { recur(1) })
	routine("recurTwice(dst, m, x, rowScale, colScale, left, right []float64)", func() { recur(2) })
})

// recur streams along a few rows at a time, whose factors stay in registers.
func recur(rank int) {
	m, rows, stride := base("m"), length("x"), newStride(inBytes(length("dst")))
	row, col := asm.GP64(), asm.GP64() // offsets in bytes
	along := func(body func()) {
		top := newLabel()
		asm.XORQ(col, col)
		place(top)
		body()
		asm.ADDQ(imm(8*lanes), col)
		asm.CMPQ(col, stride.one)
		asm.JLT(top)
	}
	dst, colScale := base("dst"), base("colScale")
	along(func() { store(at(dst).Idx(col, 1), zero(), nil) })
	asm.XORQ(row, row)
	for n := lanes / 2; n > 0; n /= 2 {
		repeat(rows, n, func() {
			factors := func(from integer) (v []vector) {
				for i := range n {
					v = append(v, broadcast(at(from).Idx(row, 1).Offset(8*i)))
				}
				return v
			}
			x, rowScale, left := factors(base("x")), factors(base("rowScale")), [][]vector{factors(base("left"))}
			right := []integer{base("right")}
			if rank == 2 {
				second := base("left")
				asm.ADDQ(inBytes(length("x")), second)
				left, right = append(left, factors(second)), append(right, address(at(right[0]).Idx(stride.one, 1)))
			}
			lines := stride.lines(m, n)
			along(func() {
				sum, scale := load(at(dst).Idx(col, 1), nil), load(at(colScale).Idx(col, 1), nil)
				var across []vector
				for _, from := range right {
					across = append(across, load(at(from).Idx(col, 1), nil))
				}
				for i := range n {
					v := load(lines.at(i), nil)
					for k := range rank {
						asm.VFNMADD231PD(left[k][i], across[k], v)
					}
					asm.VMULPD(mul(scale, rowScale[i]), v, v)
					store(lines.at(i), v, nil)
					asm.VFMADD231PD(v, x[i], sum)
				}
				store(at(dst).Idx(col, 1), sum, nil)
				lines.slide(imm(8 * lanes))
			})
			asm.ADDQ(imm(8*n), row)
			advance(m, stride.one, n)
		})
	}
}
