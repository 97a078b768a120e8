package report_test

import (
	"fmt"
	"testing"

	"github.com/vgauss/vgauss"
)

func TestEveryTermGetsItsPicture(t *testing.T) {
	var ring [][2]string
	for g := range 36 {
		ring = append(ring, [2]string{fmt.Sprint("g", g), fmt.Sprint("g", (g+1)%36)})
	}
	data := sample(21, 120, line)
	html := page(t, vgauss.Options{Formula: "y ~ s(x, k = 6) + te(x, z, k = 3) + mrf(g) + rw1(z, by = g)", Neighbours: ring, Hyperparameters: "optimize"}, data, data)
	expect(t, html, `id="smooths"`, "<h3>s(x)</h3>", "<h3>te(x, z)</h3>", `class="bar q2"`, "<h3>mrf(g)</h3>", `class="point q2"`, `class="band c5"`)
	data = sample(22, 90, steps(2))
	expect(t, page(t, vgauss.Options{Formula: "y ~ gp(x, z, k = 8)", Likelihood: "softmax", Hyperparameters: "optimize"}, data, data), "<h3>gp(x, z), 2</h3>")
}
