package main

var _ = group("distance", func() {
	routine("squaredDistances(dst, x, points []float64, step int)", squaredDistances)
	routine("differenceMoments(first, second, w, x, points []float64, step int)", differenceMoments)
})

// squaredDistances keeps the sums of eight vectors of points in registers, then those of one.
func squaredDistances() {
	dst, left, points, step := base("dst"), length("dst"), base("points"), inBytes(number("step"))
	strip := func(n int, m mask) {
		var sums []vector
		for range n {
			sums = append(sums, zero())
		}
		x, line := base("x"), move(points)
		repeat(length("x"), 1, func() {
			centre := broadcast(at(x))
			for i, sum := range sums {
				difference := sub(centre, load(at(line).Offset(8*lanes*i), m))
				asm.VFMADD231PD(difference, difference, sum)
			}
			asm.ADDQ(imm(8), x)
			asm.ADDQ(step, line)
		})
		for i, sum := range sums {
			store(at(dst).Offset(8*lanes*i), sum, m)
		}
		asm.ADDQ(imm(8*lanes*n), dst)
		asm.ADDQ(imm(8*lanes*n), points)
	}
	repeat(left, 8*lanes, func() { strip(8, nil) })
	newSweep(left).run(func(m mask) { strip(1, m) })
}

// differenceMoments takes four inputs at a time, then two and one.
func differenceMoments() {
	first, second, x, inputs := base("first"), base("second"), base("x"), length("x")
	points, stride, cols := base("points"), newStride(inBytes(number("step"))), newSweep(length("w"))
	for n := 4; n > 0; n /= 2 {
		repeat(inputs, n, func() {
			var centres, firsts, seconds []vector
			for i := range n {
				centres, firsts, seconds = append(centres, broadcast(at(x).Offset(8*i))), append(firsts, zero()), append(seconds, zero())
			}
			w, lines := base("w"), stride.lines(points, n)
			cols.run(func(m mask) {
				weights := load(at(w), m)
				for i, centre := range centres {
					difference := sub(centre, load(lines.at(i), m))
					weighted := mul(weights, difference)
					asm.VADDPD(weighted, firsts[i], firsts[i])
					asm.VFMADD231PD(weighted, difference, seconds[i])
				}
				asm.ADDQ(imm(8*lanes), w)
				lines.slide(imm(8 * lanes))
			})
			for i := range n {
				asm.VMOVSD(total(firsts[i]), at(first).Offset(8*i))
				asm.VMOVSD(total(seconds[i]), at(second).Offset(8*i))
			}
			for _, address := range []integer{first, second, x} {
				asm.ADDQ(imm(8*n), address)
			}
			advance(points, stride.one, n)
		})
	}
}
