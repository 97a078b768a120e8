// Package formula turns a table and a [Request] into a [Recipe], and a recipe and any table into
// the rows that a solver sees.
//
// A recipe holds all that was learned from the training table: levels, scaling and the coding of
// the target. It comes from a [Draft], which sees data only as mergeable statistics ([Survey]), so
// the parts of a table need never be in one place:
//
//	draft, err := formula.Examine(ctx, request, data)
//	coding, err := draft.DefaultCoding()
//	recipe, err := draft.Recipe(coding)
//	encoded, err := recipe.Observations(ctx, data)
//
// Faults in the data are of type *table.Error, and faults in the request *spec.Error.
package formula
