"""Serving another row of the cp table, without refitting."""

from cartera.core.arrays import Json
from cartera.core.errors import InvalidInput
from cartera.core.families.cart.model import CartModel
from cartera.core.families.cart.params import Preview, PruneChoice
from cartera.core.family import Fitted, Model
from cartera.core.notices import Notice


def prune(model: Model, choice: PruneChoice) -> Fitted:
    """Any row of the grown tree's table may be chosen, also a larger tree than the present one."""
    pruned = chosen(model, choice)
    warnings = size_warnings(pruned)
    if choice.cp is not None and choice.cp < (grown_to := pruned.table.cp[-1]):
        message = f"The tree was grown only to a cp of {grown_to:g}. Fit again for a larger one."
        warnings.append(Notice("cp_below_grown", None, message))
    return Fitted(pruned, warnings, params=_params_for(pruned, choice))


def _params_for(pruned: CartModel, choice: PruneChoice) -> Json:
    """What a new fit needs in order to end in this tree."""
    if choice.rule:  # it chooses from the whole table, whatever cp an earlier pruning has set
        return {"cp": float(pruned.table.cp[-1]), "rule": choice.rule}
    params: Json = {"cp": float(pruned.table.cp[pruned.row]), "rule": None}
    if shrinkage := pruned.grown.shrinkage:  # the folds might choose another for a smaller tree
        params["shrinkage"] = shrinkage
    return params


def chosen(model: Model, choice: Preview) -> CartModel:
    """The tree that `choice` names, or the one that is served if it names none."""
    if not isinstance(model, CartModel):
        raise InvalidInput('Only a model of the family "cart" can be pruned.')
    row = model.table.row_for(choice)
    return model if row is None else model.at_row(row)


def size_warnings(model: CartModel) -> list[Notice]:
    message = "The tree has no split, so every applicant gets the same answer."
    return [] if model.nsplit else [Notice("no_splits", None, message)]
