package main

var _ = group("arithmetic", func() {
	elementwise("Fill(dst []float64, a float64)", "sets every element of dst to a", func(e element) {
		e.set("dst", e.get("a"))
	})
	elementwise("Scale(dst []float64, a float64, x []float64)", "sets dst = a·x", func(e element) {
		e.set("dst", mul(e.get("a"), e.get("x")))
	})
	elementwise("Affine(dst []float64, a float64, x []float64, b float64)", "sets dst = a·x + b", func(e element) {
		e.set("dst", fma(e.get("a"), e.get("x"), e.get("b")))
	})
	elementwise("Axpy(dst []float64, a float64, x []float64)", "adds a·x to dst", func(e element) {
		e.set("dst", fma(e.get("a"), e.get("x"), e.get("dst")))
	})
	elementwise("Axpby(dst []float64, a float64, x []float64, b float64)", "sets dst = a·x + b·dst", func(e element) {
		e.set("dst", fma(e.get("b"), e.get("dst"), mul(e.get("a"), e.get("x"))))
	})
	elementwise("CentreAndScale(dst, x, next []float64, centre, factor float64)", "sets dst = (x − centre)·factor, and meanwhile brings next into the cache", func(e element) {
		asm.PREFETCHT0(e.slices["next"])
		e.set("dst", mul(sub(e.get("x"), e.get("centre")), e.get("factor")))
	})
	binary("Add", "sets dst = x + y", add)
	binary("Sub", "sets dst = x − y", sub)
	binary("Mul", "sets dst = x·y", mul)
	binary("Div", "sets dst = x/y", div)
	elementwise("AddMul(dst, x, y []float64)", "adds x·y to dst", func(e element) {
		e.set("dst", fma(e.get("x"), e.get("y"), e.get("dst")))
	})
	elementwise("AddSquaredDiff(dst, x []float64, c float64)", "adds (x − c)² to dst", func(e element) {
		d := sub(e.get("x"), e.get("c"))
		e.set("dst", fma(d, d, e.get("dst")))
	})
	unary("Reciprocal", "sets dst = 1/x", func(x vector) vector { return div(constant(1), x) })
	unary("Abs", "sets dst = |x|", abs)
	unary("Sqrt", "sets dst = √x", sqrt)
	elementwise("Clamp(dst, x []float64, lo, hi float64)", "sets dst to x limited to [lo, hi]; NaN stays NaN", func(e element) {
		e.set("dst", atMost(atLeast(e.get("x"), e.get("lo")), e.get("hi")))
	})
	elementwise("Sum(x []float64) float64", "returns Σ x", func(e element) {
		e.sum(e.get("x"))
	})
	elementwise("Dot(x, y []float64) float64", "returns Σ x·y", func(e element) {
		e.sum(mul(e.get("x"), e.get("y")))
	})
	elementwise("Dot3(x, y, z []float64) float64", "returns Σ x·y·z", func(e element) {
		e.sum(mul(mul(e.get("x"), e.get("y")), e.get("z")))
	})
})

func unary(name, doc string, f func(x vector) vector) {
	elementwise(name+"(dst, x []float64)", doc, func(e element) { e.set("dst", f(e.get("x"))) })
}

func binary(name, doc string, f func(x, y vector) vector) {
	elementwise(name+"(dst, x, y []float64)", doc, func(e element) { e.set("dst", f(e.get("x"), e.get("y"))) })
}
