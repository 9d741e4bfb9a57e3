"""The formula of each `ResourceApply*` op.

A formula takes the op's operands in their order, variables first, and its attributes by keyword.
It returns the variables' new values. The op's sparse form has `indices` after `grad`.
"""

from __future__ import annotations

from collections.abc import Callable

from tf2iree.dialects.tf.expressions import Expr, constant, tf, where

Formula = Callable[..., tuple[Expr, ...]]

FORMULAS: dict[str, Formula] = {}


def _formula(name: str) -> Callable[[Formula], Formula]:
    return lambda formula: FORMULAS.setdefault(name, formula)


def _sqrt(x: Expr) -> Expr:
    return tf("Sqrt", x)


def _sign(x: Expr) -> Expr:
    return tf("Sign", x)


def _average(old: Expr, new: Expr, decay: Expr) -> Expr:
    return old + (new - old) * (1 - decay)


def _shrink(x: Expr, amount: Expr) -> Expr:
    return _sign(x) * (abs(x) - amount).maximum(0)


@_formula("GradientDescent")
def _gradient_descent(var: Expr, lr: Expr, grad: Expr) -> tuple[Expr, ...]:
    return (var - grad * lr,)


@_formula("ProximalGradientDescent")
def _proximal(var: Expr, lr: Expr, l1: Expr, l2: Expr, grad: Expr) -> tuple[Expr, ...]:
    return (_shrink(var - grad * lr, lr * l1) / (1 + lr * l2),)


@_formula("Momentum")
def _momentum(
    var: Expr, accum: Expr, lr: Expr, grad: Expr, momentum: Expr, *, use_nesterov: bool = False
) -> tuple[Expr, ...]:
    accum = accum * momentum + grad
    return var - (grad + accum * momentum if use_nesterov else accum) * lr, accum


@_formula("KerasMomentum")
def _keras_momentum(
    var: Expr, accum: Expr, lr: Expr, grad: Expr, momentum: Expr, *, use_nesterov: bool = False
) -> tuple[Expr, ...]:
    accum = accum * momentum - grad * lr
    return var + (accum * momentum - grad * lr if use_nesterov else accum), accum


@_formula("Adagrad")
def _adagrad(
    var: Expr, accum: Expr, lr: Expr, grad: Expr, *, update_slots: bool = True
) -> tuple[Expr, ...]:
    accum = accum + grad * grad if update_slots else accum
    return var - grad * lr / _sqrt(accum), accum


@_formula("AdagradV2")
def _adagrad_v2(
    var: Expr, accum: Expr, lr: Expr, epsilon: Expr, grad: Expr, *, update_slots: bool = True
) -> tuple[Expr, ...]:
    accum = accum + grad * grad if update_slots else accum
    return var - grad * lr / (_sqrt(accum) + epsilon), accum


@_formula("ProximalAdagrad")
def _proximal_adagrad(
    var: Expr, accum: Expr, lr: Expr, l1: Expr, l2: Expr, grad: Expr
) -> tuple[Expr, ...]:
    accum = accum + grad * grad
    return *_proximal(var, lr / _sqrt(accum), l1, l2, grad), accum


@_formula("AdagradDA")
def _adagrad_dual_averaging(
    var: Expr, total: Expr, squares: Expr, grad: Expr, lr: Expr, l1: Expr, l2: Expr, step: Expr
) -> tuple[Expr, ...]:
    total, squares, step = total + grad, squares + grad * grad, step.astype(var.dtype)
    return -lr * _shrink(total, l1 * step) / (l2 * step * lr + _sqrt(squares)), total, squares


@_formula("Adadelta")
def _adadelta(
    var: Expr, accum: Expr, updates: Expr, lr: Expr, rho: Expr, epsilon: Expr, grad: Expr
) -> tuple[Expr, ...]:
    accum = _average(accum, grad * grad, rho)
    update = _sqrt(updates + epsilon) / _sqrt(accum + epsilon) * grad
    return var - update * lr, accum, _average(updates, update * update, rho)


@_formula("RMSProp")
def _rms_prop(
    var: Expr, ms: Expr, mom: Expr, lr: Expr, rho: Expr, momentum: Expr, epsilon: Expr, grad: Expr
) -> tuple[Expr, ...]:
    ms = _average(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / _sqrt(ms + epsilon)
    return var - mom, ms, mom


@_formula("CenteredRMSProp")
def _centered_rms_prop(
    var: Expr,
    mg: Expr,
    ms: Expr,
    mom: Expr,
    lr: Expr,
    rho: Expr,
    momentum: Expr,
    epsilon: Expr,
    grad: Expr,
) -> tuple[Expr, ...]:
    mg, ms = _average(mg, grad, rho), _average(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / _sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom


@_formula("Adam")
def _adam(
    var: Expr,
    m: Expr,
    v: Expr,
    power1: Expr,
    power2: Expr,
    lr: Expr,
    beta1: Expr,
    beta2: Expr,
    epsilon: Expr,
    grad: Expr,
    *,
    use_nesterov: bool = False,
) -> tuple[Expr, ...]:
    m, v = _average(m, grad, beta1), _average(v, grad * grad, beta2)
    direction = _average(m, grad, beta1) if use_nesterov else m
    return var - direction * (lr * _sqrt(1 - power2) / (1 - power1)) / (_sqrt(v) + epsilon), m, v


@_formula("AdamWithAmsgrad")
def _amsgrad(
    var: Expr,
    m: Expr,
    v: Expr,
    peak: Expr,
    power1: Expr,
    power2: Expr,
    lr: Expr,
    beta1: Expr,
    beta2: Expr,
    epsilon: Expr,
    grad: Expr,
) -> tuple[Expr, ...]:
    m, v = _average(m, grad, beta1), _average(v, grad * grad, beta2)
    peak = peak.maximum(v)
    return var - m * (lr * _sqrt(1 - power2) / (1 - power1)) / (_sqrt(peak) + epsilon), m, v, peak


@_formula("AdaMax")
def _ada_max(
    var: Expr,
    m: Expr,
    v: Expr,
    power1: Expr,
    lr: Expr,
    beta1: Expr,
    beta2: Expr,
    epsilon: Expr,
    grad: Expr,
) -> tuple[Expr, ...]:
    m, v = _average(m, grad, beta1), (beta2 * v).maximum(abs(grad))
    return var - lr / (1 - power1) * (m / (v + epsilon)), m, v


@_formula("FtrlV2")
def _ftrl_v2(
    var: Expr,
    accum: Expr,
    linear: Expr,
    grad: Expr,
    lr: Expr,
    l1: Expr,
    l2: Expr,
    shrinkage: Expr,
    lr_power: Expr,
    *,
    multiply_linear_by_lr: bool = False,
) -> tuple[Expr, ...]:
    before, accum = accum**-lr_power, accum + grad * grad
    after, grad = accum**-lr_power, grad + 2 * shrinkage * var
    if multiply_linear_by_lr:
        grad, l1, l2 = grad * lr, l1 * lr, l2 * lr
    else:
        before, after = before / lr, after / lr
    linear = linear + grad - (after - before) * var
    var = (l1 * _sign(linear) - linear) / (after + 2 * l2)
    return where(l1 < abs(linear), var, constant(0, var.dtype)), accum, linear


@_formula("Ftrl")
def _ftrl(
    var: Expr,
    accum: Expr,
    linear: Expr,
    grad: Expr,
    lr: Expr,
    l1: Expr,
    l2: Expr,
    lr_power: Expr,
    *,
    multiply_linear_by_lr: bool = False,
) -> tuple[Expr, ...]:
    operands = var, accum, linear, grad, lr, l1, l2, constant(0, var.dtype), lr_power
    return _ftrl_v2(*operands, multiply_linear_by_lr=multiply_linear_by_lr)


@_formula("AddSign")
def _add_sign(
    var: Expr, m: Expr, lr: Expr, alpha: Expr, decay: Expr, beta: Expr, grad: Expr
) -> tuple[Expr, ...]:
    m = _average(m, grad, beta)
    return var - lr * (alpha + decay * _sign(grad) * _sign(m)) * grad, m


@_formula("PowerSign")
def _power_sign(
    var: Expr, m: Expr, lr: Expr, log_base: Expr, decay: Expr, beta: Expr, grad: Expr
) -> tuple[Expr, ...]:
    m = _average(m, grad, beta)
    return var - lr * tf("Exp", log_base * decay * _sign(grad) * _sign(m)) * grad, m
