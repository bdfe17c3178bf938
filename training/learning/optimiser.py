"""Muon, which here learns about as much from one scene as AdamW does from several."""

import keras
from keras import ops
from ssde_live.training.learning.network import Tensor


class KernelMuon(keras.optimizers.Muon):  # type: ignore[misc]
    """Keras leaves convolution kernels to AdamW; this treats them as the matrices that they are."""

    def _should_use_adamw(self, variable: Tensor) -> bool:
        return len(variable.shape) < 2 or variable.path.startswith("head")

    def _muon_update_step(self, gradient: Tensor, variable: Tensor, rate: Tensor, momentum: Tensor) -> None:
        self.assign(momentum, momentum * self.momentum + gradient)
        matrix = ops.reshape(gradient + self.momentum * momentum, (-1, variable.shape[-1]))
        update = self.lr_adjust(rate * self.zeropower_via_newtonschulz5(matrix, self.ns_steps))
        self.assign_sub(variable, ops.reshape(update, variable.shape))


def build_optimiser(steps: int, peak_rate: float) -> keras.optimizers.Optimizer:
    warmup = min(100, steps // 10)
    schedule = keras.optimizers.schedules.CosineDecay(
        peak_rate / 20, steps - warmup, alpha=0.01, warmup_target=peak_rate, warmup_steps=warmup
    )
    return KernelMuon(schedule, weight_decay=0.05, adam_weight_decay=None, global_clipnorm=1.0)
