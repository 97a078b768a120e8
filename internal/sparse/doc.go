// Package sparse inverts a sparse precision A = Q + HᵀΛH where the solver needs it: on A's own pattern.
//
// Columns that most rows have, such as the intercept and numeric inputs, form a dense border. The rest is ordered by
// minimum degree, factored by supernodes, and inverted on the factor's pattern by Takahashi's recurrence. With
// A = [B E; Eᵀ F], the inverse is B⁻¹ + P·Pᵀ for P = [−B⁻¹E; I]·M⁻ᵀ and M·Mᵀ = F − EᵀB⁻¹E.
//
// A [Pattern] says where entries lie in a packed matrix, an [Analysis] adds the order and the fill, and an [Inverse] is
// one factorisation.
package sparse
