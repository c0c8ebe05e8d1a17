"""Writes attention.json: scaled dot-product attention, by PyTorch."""

import torch
import torch.nn.functional as F
from golden import case, draw, save
from torch.nn.attention.bias import causal_lower_right


def attend(name, heads, kv_heads, queries, keys, options=None, mask=None, bias=None, **arguments):
    q, k, v = draw(2, heads, queries, 6), draw(2, kv_heads, keys, 6), draw(2, kv_heads, keys, 5)
    arguments.setdefault("attn_mask", bias if mask is None else mask)
    want = F.scaled_dot_product_attention(q, k, v, enable_gqa=True, **arguments)
    return case(name, options, q=q, k=k, v=v, mask=mask, bias=bias, want=want)


hidden_row = torch.rand(7, 9) < 0.6
hidden_row[3] = False
save("attention", [
    attend("plain", 2, 2, 7, 19),
    attend("scaled", 1, 1, 9, 4, {"Scale": 1.5}, scale=1.5),
    attend("grouped", 6, 2, 3, 9),
    attend("one query", 2, 1, 1, 40),
    attend("causal, more keys", 2, 1, 7, 11, {"Causal": True}, is_causal=True),
    attend("causal, more queries", 2, 2, 11, 7, {"Causal": True}, is_causal=True),
    attend("causal with a cache", 2, 2, 3, 12, {"Causal": True, "Offset": 9}, attn_mask=causal_lower_right(3, 12)),
    attend("mask with a hidden row", 2, 1, 7, 9, mask=hidden_row),
    attend("mask of padding", 2, 2, 7, 9, mask=torch.arange(9) < torch.tensor([9, 4]).reshape(2, 1, 1, 1)),
    attend("bias of each head", 4, 2, 5, 9, bias=draw(4, 5, 9)),
])
