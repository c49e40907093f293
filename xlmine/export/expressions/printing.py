"""What the printers of formulas and SQL share: operators and their brackets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from xlmine.export.expressions import expression as ex

_BINDING = {"*": 3, "/": 3, "+": 2, "-": 2, "<": 1, "<=": 1, ">": 1, ">=": 1, "=": 1}


class Printer(ABC):
    space = " "
    """What stands on each side of an operator."""

    @abstractmethod
    def function(self, name: str, arguments: Sequence[str]) -> str: ...

    def __call__(self, node: ex.Expr) -> str:
        assert isinstance(node, ex.Call)
        if node.operator not in _BINDING:
            return self.function(node.operator, [self(argument) for argument in node.arguments])
        text = self._operand(node.arguments[0], node.operator)
        for argument in node.arguments[1:]:
            subtracted = node.operator == "+" and isinstance(argument, ex.Number) and argument.value < 0
            operand = self._operand(argument, node.operator)
            text += self.space.join(["", "-", operand[1:]] if subtracted else ["", node.operator, operand])
        return text

    def _operand(self, node: ex.Expr, operator: str) -> str:
        loose = isinstance(node, ex.Call) and _BINDING.get(node.operator, 9) <= _BINDING[operator]
        return f"({self(node)})" if loose else self(node)
