package diagnose

import (
	"math"
)

// Scores are weighted means over rows. With trials, ErrorRate, AUC and Brier
// count each trial as a row.
type Scores struct {
	Rows int
	NLPD float64 // mean negative log predictive density

	RMSE     float64
	NMSE     float64 // squared error over that of the baseline
	Coverage float64 // share of rows within their interval

	ErrorRate float64
	// AUC is, for more than two classes, the mean over those present of one
	// class against the rest. It is exact up to two million probabilities in all;
	// past that, log odds within 0.001 of each other may count as tied.
	AUC float64
	// Brier is (p − y)² for two classes, and the sum of that over more.
	Brier float64
}

// Scorer accumulates Scores in bounded memory. The zero value is ready.
type Scorer struct {
	// Baseline is the constant prediction that NMSE compares with: the training mean.
	Baseline float64

	rows                       int
	loss                       mean
	squared, baseline, covered mean
	wrong, brier               mean
	rankings                   []ranking
}

// mean is a weighted mean, NaN until something is added.
type mean struct{ sum, weight float64 }

func (m *mean) add(x, weight float64) {
	if weight > 0 {
		m.sum += weight * x
		m.weight += weight
	}
}

func (m *mean) value() float64 { return m.sum / m.weight }

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (s *Scorer) addRow(logDensity, weight float64) {
	s.rows++
	s.loss.add(-logDensity, weight)
}

// AddNumber adds a row with target y and its point prediction. covered is 1 if its
// interval holds y, 0 if not, and NaN if it has none.
func (s *Scorer) AddNumber(y, prediction, covered, logDensity, weight float64) {
	s.addRow(logDensity, weight)
	s.squared.add((y-prediction)*(y-prediction), weight)
	s.baseline.add((y-s.Baseline)*(y-s.Baseline), weight)
	s.covered.add(covered, weight)
}

// tie is how near two probabilities must be to count as equal. A tie for the likeliest class is an
// error whichever class is right, so that the error rate does not depend on how labels sort.
const tie = 1e-12

// AddBinary adds a row of successes out of trials, given the predicted chance of
// success.
func (s *Scorer) AddBinary(successes, trials, chance, logDensity, weight float64) {
	s.addRow(logDensity, weight)
	positive, negative := weight*successes, weight*(trials-successes)
	s.wrong.add(indicator(chance < 0.5+tie), positive)
	s.wrong.add(indicator(chance > 0.5-tie), negative)
	s.brier.add((1-chance)*(1-chance), positive)
	s.brier.add(chance*chance, negative)
	if s.rankings == nil {
		s.rankings = make([]ranking, 1)
	}
	s.rankings[0].add(chance, positive, negative, exactProbabilities)
}

// AddClass adds a row of the given class, with a probability for each class.
func (s *Scorer) AddClass(class int, probabilities []float64, logDensity, weight float64) {
	if len(probabilities) == 2 {
		s.AddBinary(float64(class), 1, probabilities[1], logDensity, weight)
		return
	}
	s.addRow(logDensity, weight)
	if s.rankings == nil {
		s.rankings = make([]ranking, len(probabilities))
	}
	squares, rivalled := 0.0, false
	for k, p := range probabilities {
		rivalled = rivalled || k != class && p > probabilities[class]-tie
		is := indicator(k == class)
		squares += (p - is) * (p - is)
		s.rankings[k].add(p, weight*is, weight*(1-is), exactProbabilities/len(probabilities))
	}
	s.wrong.add(indicator(rivalled), weight)
	s.brier.add(squares, weight)
}

// Scores gives the scores of the rows added so far.
func (s *Scorer) Scores() Scores {
	var auc mean
	for k := range s.rankings {
		if area := s.rankings[k].area(); !math.IsNaN(area) {
			auc.add(area, 1)
		}
	}
	nmse := math.NaN()
	if s.baseline.sum > 0 {
		nmse = s.squared.sum / s.baseline.sum
	}
	return Scores{
		Rows: s.rows, NLPD: s.loss.value(),
		RMSE: math.Sqrt(s.squared.value()), NMSE: nmse, Coverage: s.covered.value(),
		ErrorRate: s.wrong.value(), AUC: auc.value(), Brier: s.brier.value(),
	}
}
