package gp

import "github.com/vgauss/vgauss/site"

type scalePrior struct{}

func (s *search) hyperprior(h hyper, g gradient) float64 { return 0 }

// siteInformation guesses the curvature of the bound in each of a site's learned parameters,
// given so many rows.
func siteInformation(s site.Site, rows float64) float64 {
	each := 0.3 / float64(s.NumFree())
	if traits := s.Traits(); traits.Quadratic {
		each = 2
	} else if traits.Scaled {
		each = 1
	}
	return max(each*rows, 1)
}
