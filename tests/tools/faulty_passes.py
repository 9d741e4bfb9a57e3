"""A plug-in of passes that go wrong, each in its own way."""

import os
import signal

import tf2iree
from tf2iree import ir
from tf2iree.dialects import tf


def define(name, rewrite):
    members = {"name": name, "stage": "simplify", "patterns": (ir.pattern("tf.Relu6")(rewrite),)}
    tf2iree.register_pass(
        type("Faulty", (tf2iree.RewritePass,), {**members, "__module__": __name__})
    )


def use_later_value(op, rewriter):
    with rewriter.before(rewriter.users(op.result)[0]):
        late = tf.Neg(op.operands[0])
    rewriter.replace(op, tf.Relu(late))


define("forget-the-clip", lambda op, rewriter: rewriter.replace(op, tf.Relu(op.operands[0])))
define("keep-the-clip", lambda op, r: r.replace(op, tf.Minimum(tf.Relu(op.operands[0]), 6)))
define("crash", lambda op, rewriter: os.kill(os.getpid(), signal.SIGKILL))
define("break-dominance", use_later_value)
