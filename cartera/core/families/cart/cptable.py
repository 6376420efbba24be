"""The nested trees that pruning can give, and the ways to choose among them."""

from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.errors import InvalidInput
from cartera.core.families.cart.params import Preview, Rule
from cartera.core.families.cart.records import Records

#: A printed table shows at least this many significant digits.
PRINTED_DIGITS = 5


@dataclass(frozen=True)
class CpTable:
    """A row for each tree, smallest first. Errors are relative to the root's risk."""

    cp: Floats
    #: The cp in units of risk. A row's tree splits the nodes whose complexity exceeds it.
    complexity: Floats
    nsplit: Ints
    rel_error: Floats
    #: None without cross-validation.
    xerror: Floats | None = None
    xstd: Floats | None = None

    @classmethod
    def of(cls, nodes: Records, grown_to: float) -> "CpTable":
        """The table of a tree that was grown to this cp."""
        risk, left = nodes["risk"], nodes["left"]
        saved = np.where(left > 0, risk - risk[left] - risk[(left + 1) % len(nodes)], 0)
        falling, row = np.unique(-nodes["complexity"], return_inverse=True)
        nsplit = np.append(0, np.bincount(row).cumsum()[:-1])
        remaining = risk[0] - np.append(0, np.bincount(row, saved).cumsum()[:-1])
        cp = np.append(-falling[:-1] / risk[0], grown_to)
        return cls(cp, -falling, nsplit, np.maximum(remaining, 0) / risk[0])

    def row_for(self, choice: Preview) -> int | None:
        """The row that `choice` names, if it names one."""
        if choice.cp is not None:
            return self.row_by_cp(choice.cp)
        if choice.nsplit is not None:
            return self.row_by_nsplit(choice.nsplit)
        return self.row_by_rule(choice.rule) if choice.rule else None

    def row_by_cp(self, cp: float) -> int:
        """The smallest tree whose cp is at most this one, or would be printed as it."""
        mantissa = np.format_float_scientific(cp).partition("e")[0]
        digits = max(PRINTED_DIGITS, len(mantissa) - 1)
        row = min(int(np.count_nonzero(self.cp > cp)), len(self.cp) - 1)
        while row and float(f"{self.cp[row - 1]:.{digits}g}") == cp:
            row -= 1
        return row

    def row_by_nsplit(self, nsplit: int) -> int:
        sizes: list[int] = self.nsplit.tolist()
        if nsplit not in sizes:
            nearest = sorted(sorted(sizes, key=lambda size: abs(size - nsplit))[:2])
            message = "No tree in the cp table has that many splits. The nearest have "
            raise InvalidInput(f"{message}{' and '.join(map(str, nearest))}.", "nsplit")
        return sizes.index(nsplit)

    def row_by_rule(self, rule: Rule) -> int:
        """The smallest tree with the least `xerror`, or within one standard error of it."""
        if self.xerror is None or self.xstd is None:
            message = 'This tree was fitted without cross-validation. Give "cp" or "nsplit".'
            raise InvalidInput(message, "rule")
        best = self.xerror.argmin()
        limit = self.xerror[best] * (1 + 1e-12) + (self.xstd[best] if rule == "1se" else 0)
        return int(np.argmax(self.xerror <= limit))
