// Package syntax reads R's formula notation and applies its algebra of terms.
// It knows nothing of data beyond the names that "." stands for.
package syntax
