// The schema of each operator of ONNX's default domain, sorted by name:
//
//     X(name, traits, later types, signatures...)
//
// The traits are those of `traits.hpp`. The signatures are `detail::Signature`s: first the one in force at opset 7, or
// the first after it, and then one for each version that changes inputs, outputs or attributes.
//
// The later types say from which opset past 11 it takes which further types. "12@i1:int8" is about input 1 alone, and
// "o0" about output 0. "float8", "4bit" and "2bit" stand for the four signed 8-bit floats and the narrow integers.
//
// test/peer/check_schemas.py holds the table against ONNX's.
#pragma once

// clang-format off
#define DIMGUARD_OPERATORS(X) \
  X(Abs, Unary | Idempotent, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(Acos, Unary, "22:bfloat16", {7, "r", 1, 1, 1, ""}) \
  X(Acosh, Unary, "22:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Add, Broadcasting | Commutative, "13:bfloat16 14:int16,int8,uint16,uint8", {7, "rr", 2, 1, 1, ""}) \
  X(AffineGrid, Pure, "", {20, "rr", 2, 1, 1, "align_corners:i"}) \
  X(And, Broadcasting | Commutative | Idempotent, "", {7, "rr", 2, 1, 1, ""}) \
  X(ArgMax, Reduction | Ordering, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axis:i keepdims:i"}, \
    {12, "r", 1, 1, 1, "axis:i keepdims:i select_last_index:i"}) \
  X(ArgMin, Reduction | Ordering, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axis:i keepdims:i"}, \
    {12, "r", 1, 1, 1, "axis:i keepdims:i select_last_index:i"}) \
  X(Asin, Unary, "22:bfloat16", {7, "r", 1, 1, 1, ""}) \
  X(Asinh, Unary, "22:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Atan, Unary, "22:bfloat16", {7, "r", 1, 1, 1, ""}) \
  X(Atanh, Unary, "22:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Attention, Superlinear, "", \
    {23, "rrrooo", 3, 1, 4, \
     "is_causal:i kv_num_heads:i q_num_heads:i qk_matmul_output_mode:i scale:f softcap:f softmax_precision:i"}, \
    {24, "rrroooo", 3, 1, 4, \
     "is_causal:i kv_num_heads:i q_num_heads:i qk_matmul_output_mode:i scale:f softcap:f softmax_precision:i"}, \
    {25, "rrroooo", 3, 1, 4, \
     "is_causal:i kv_num_heads:i left_window_size:i q_num_heads:i qk_matmul_output_mode:i right_window_size:i " \
     "scale:f softcap:f softmax_precision:i"}) \
  X(AveragePool, Superlinear, "22:bfloat16", \
    {7, "r", 1, 1, 1, "auto_pad:s count_include_pad:i kernel_shape!I pads:I strides:I"}, \
    {10, "r", 1, 1, 1, "auto_pad:s ceil_mode:i count_include_pad:i kernel_shape!I pads:I strides:I"}, \
    {19, "r", 1, 1, 1, "auto_pad:s ceil_mode:i count_include_pad:i dilations:I kernel_shape!I pads:I strides:I"}) \
  X(BatchNormalization, Normalization, "14:bfloat16", \
    {7, "rrrrr", 5, 1, 5, "epsilon:f momentum:f spatial:i"}, \
    {9, "rrrrr", 5, 1, 5, "epsilon:f momentum:f"}, \
    {14, "rrrrr", 5, 1, 3, "epsilon:f momentum:f training_mode:i"}) \
  X(Bernoulli, Random, "22@i0:bfloat16", {15, "r", 1, 1, 1, "dtype:i seed:f"}) \
  X(BitCast, Pure, "", {26, "r", 1, 1, 1, "to!i"}) \
  X(BitShift, Broadcasting, "", {11, "rr", 2, 1, 1, "direction!s"}) \
  X(BitwiseAnd, Broadcasting | Commutative | Idempotent, "", {18, "rr", 2, 1, 1, ""}) \
  X(BitwiseNot, Unary | Involution, "", {18, "r", 1, 1, 1, ""}) \
  X(BitwiseOr, Broadcasting | Commutative | Idempotent, "", {18, "rr", 2, 1, 1, ""}) \
  X(BitwiseXor, Broadcasting | Commutative, "", {18, "rr", 2, 1, 1, ""}) \
  X(BlackmanWindow, Pure, "", {17, "r", 1, 1, 1, "output_datatype:i periodic:i"}) \
  X(Cast, Unary, "13:bfloat16 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {6, "r", 1, 1, 1, "to!i"}, \
    {19, "r", 1, 1, 1, "saturate:i to!i"}, \
    {24, "r", 1, 1, 1, "round_mode:s saturate:i to!i"}) \
  X(CastLike, Pure, "19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {15, "rr", 2, 1, 1, ""}, \
    {19, "rr", 2, 1, 1, "saturate:i"}, \
    {24, "rr", 2, 1, 1, "round_mode:s saturate:i"}) \
  X(CausalConvWithState, Superlinear, "", {27, "rroo", 2, 2, 2, "activation:s"}) \
  X(Ceil, Unary | Idempotent, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(Celu, Unary, "28:bfloat16,double,float16", {12, "r", 1, 1, 1, "alpha:f"}) \
  X(CenterCropPad, Pure, "", {18, "rr", 2, 1, 1, "axes:I"}) \
  X(Clip, Unary, "12:int16,int32,int64,int8,uint16,uint32,uint64,uint8 13:bfloat16", \
    {6, "r", 1, 1, 1, "max:f min:f"}, \
    {11, "roo", 1, 1, 1, ""}) \
  X(Col2Im, Pure, "", {18, "rrr", 3, 1, 1, "dilations:I pads:I strides:I"}) \
  X(Compress, Selection | DataDependent, "", {9, "rr", 2, 1, 1, "axis:i"}) \
  X(Concat, Pure, "13:bfloat16", {4, "v", 1, 1, 1, "axis!i"}) \
  X(ConcatFromSequence, Pure, "", {11, "r", 1, 1, 1, "axis!i new_axis:i"}) \
  X(Constant, Pure, "13:bfloat16 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "", 0, 1, 1, "value!t"}, \
    {11, "", 0, 1, 1, "sparse_value:z value:t"}, \
    {12, "", 0, 1, 1, \
     "sparse_value:z value:t value_float:f value_floats:F value_int:i value_ints:I value_string:s value_strings:S"}) \
  X(ConstantOfShape, Pure, "20:bfloat16,float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {9, "r", 1, 1, 1, "value:t"}) \
  X(Conv, Product | Superlinear, "22:bfloat16", \
    {1, "rro", 2, 1, 1, "auto_pad:s dilations:I group:i kernel_shape:I pads:I strides:I"}) \
  X(ConvInteger, Superlinear, "", \
    {10, "rroo", 2, 1, 1, "auto_pad:s dilations:I group:i kernel_shape:I pads:I strides:I"}) \
  X(ConvTranspose, Product | Superlinear, "22:bfloat16", \
    {1, "rro", 2, 1, 1, \
     "auto_pad:s dilations:I group:i kernel_shape:I output_padding:I output_shape:I pads:I strides:I"}) \
  X(Cos, Unary, "22:bfloat16", {7, "r", 1, 1, 1, ""}) \
  X(Cosh, Unary, "22:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(CumProd, Pure, "", {26, "rr", 2, 1, 1, "exclusive:i reverse:i"}) \
  X(CumSum, Pure, "14:bfloat16,float16", {11, "rr", 2, 1, 1, "exclusive:i reverse:i"}) \
  X(DFT, Superlinear, "", \
    {17, "ro", 1, 1, 1, "axis:i inverse:i onesided:i"}, \
    {20, "roo", 1, 1, 1, "inverse:i onesided:i"}) \
  X(DeformConv, Superlinear, "22:bfloat16", \
    {19, "rrroo", 3, 1, 1, "dilations:I group:i kernel_shape:I offset_group:i pads:I strides:I"}) \
  X(DepthToSpace, Rearrangement, "13:bfloat16", \
    {1, "r", 1, 1, 1, "blocksize!i"}, \
    {11, "r", 1, 1, 1, "blocksize!i mode:s"}) \
  X(DequantizeLinear, Pure, "19:bfloat16,float16,float8 21:4bit,int16,uint16 23:float4e2m1 24:float8e8m0 25:2bit", \
    {10, "rro", 2, 1, 1, ""}, \
    {13, "rro", 2, 1, 1, "axis:i"}, \
    {21, "rro", 2, 1, 1, "axis:i block_size:i"}, \
    {23, "rro", 2, 1, 1, "axis:i block_size:i output_dtype:i"}) \
  X(Det, Pure, "22:bfloat16", {11, "r", 1, 1, 1, ""}) \
  X(Div, Broadcasting, "13:bfloat16 14:int16,int8,uint16,uint8", {7, "rr", 2, 1, 1, ""}) \
  X(Dropout, Random | SideOutputs, "13:bfloat16 22:float8 22@i1:bfloat16", \
    {7, "r", 1, 1, 2, "ratio:f"}, \
    {12, "roo", 1, 1, 2, "seed:i"}) \
  X(DynamicQuantizeLinear, Ordering, "", {11, "r", 1, 3, 3, ""}) \
  X(Einsum, Product | Superlinear, "", {12, "v", 1, 1, 1, "equation!s"}) \
  X(Elu, Unary, "22:bfloat16", {6, "r", 1, 1, 1, "alpha:f"}) \
  X(Equal, Broadcasting | Commutative | Comparison, "13:bfloat16 19:string", {7, "rr", 2, 1, 1, ""}) \
  X(Erf, Unary, "13:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Exp, Unary, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(Expand, Rearrangement, "13:bfloat16", {8, "rr", 2, 1, 1, ""}) \
  X(EyeLike, Pure, "22:bfloat16", {9, "r", 1, 1, 1, "dtype:i k:i"}) \
  X(Flatten, View, "13:bfloat16 21:4bit,float8 23:float4e2m1 24:float8e8m0 25:2bit", {1, "r", 1, 1, 1, "axis:i"}) \
  X(Floor, Unary | Idempotent, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(GRU, Recurrent | Superlinear, "22:bfloat16", \
    {7, "rrrooo", 3, 0, 2, \
     "activation_alpha:F activation_beta:F activations:S clip:f direction:s hidden_size:i linear_before_reset:i"}, \
    {14, "rrrooo", 3, 0, 2, \
     "activation_alpha:F activation_beta:F activations:S clip:f direction:s hidden_size:i layout:i " \
     "linear_before_reset:i"}) \
  X(Gather, Selection, "13:bfloat16", {1, "rr", 2, 1, 1, "axis:i"}) \
  X(GatherElements, Selection, "13:bfloat16", {11, "rr", 2, 1, 1, "axis:i"}) \
  X(GatherND, Selection, "13:bfloat16", {11, "rr", 2, 1, 1, ""}, {12, "rr", 2, 1, 1, "batch_dims:i"}) \
  X(Gelu, Unary, "", {20, "r", 1, 1, 1, "approximate:s"}) \
  X(Gemm, Product, "13:bfloat16", \
    {7, "rrr", 3, 1, 1, "alpha:f beta:f transA:i transB:i"}, \
    {11, "rro", 2, 1, 1, "alpha:f beta:f transA:i transB:i"}) \
  X(GlobalAveragePool, Pure, "22:bfloat16", {1, "r", 1, 1, 1, ""}) \
  X(GlobalLpPool, Pure, "22:bfloat16", {2, "r", 1, 1, 1, "p:i"}) \
  X(GlobalMaxPool, Ordering, "22:bfloat16", {1, "r", 1, 1, 1, ""}) \
  X(Greater, Broadcasting | Comparison, "13:bfloat16", {7, "rr", 2, 1, 1, ""}) \
  X(GreaterOrEqual, Broadcasting | Comparison, "16:bfloat16", {12, "rr", 2, 1, 1, ""}) \
  X(GridSample, Pure, "22:bfloat16", {16, "rr", 2, 1, 1, "align_corners:i mode:s padding_mode:s"}) \
  X(GroupNormalization, Normalization, "", \
    {18, "rrr", 3, 1, 1, "epsilon:f num_groups!i"}, \
    {21, "rrr", 3, 1, 1, "epsilon:f num_groups!i stash_type:i"}) \
  X(HammingWindow, Pure, "", {17, "r", 1, 1, 1, "output_datatype:i periodic:i"}) \
  X(HannWindow, Pure, "", {17, "r", 1, 1, 1, "output_datatype:i periodic:i"}) \
  X(HardSigmoid, Unary, "22:bfloat16", {6, "r", 1, 1, 1, "alpha:f beta:f"}) \
  X(HardSwish, Unary, "22:bfloat16", {14, "r", 1, 1, 1, ""}) \
  X(Hardmax, Ordering, "13:bfloat16", {1, "r", 1, 1, 1, "axis:i"}) \
  X(Identity, Rearrangement, "13:bfloat16 14:seq 16:optional 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "r", 1, 1, 1, ""}) \
  X(If, Pure, "13:seq 16:bfloat16,optional 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "r", 1, 1, -1, "else_branch!g then_branch!g"}) \
  X(ImageDecoder, DataDependent, "", {20, "r", 1, 1, 1, "pixel_format:s"}) \
  X(InstanceNormalization, Normalization, "22:bfloat16", {6, "rrr", 3, 1, 1, "epsilon:f"}) \
  X(IsInf, Unary, "20:bfloat16,float16,float8", {10, "r", 1, 1, 1, "detect_negative:i detect_positive:i"}) \
  X(IsNaN, Unary, "13:bfloat16 20:float8", {9, "r", 1, 1, 1, ""}) \
  X(LRN, Superlinear, "13:bfloat16", {1, "r", 1, 1, 1, "alpha:f beta:f bias:f size!i"}) \
  X(LSTM, Recurrent | Superlinear, "22:bfloat16", \
    {7, "rrrooooo", 3, 0, 3, \
     "activation_alpha:F activation_beta:F activations:S clip:f direction:s hidden_size:i input_forget:i"}, \
    {14, "rrrooooo", 3, 0, 3, \
     "activation_alpha:F activation_beta:F activations:S clip:f direction:s hidden_size:i input_forget:i layout:i"}) \
  X(LayerNormalization, Normalization | SideOutputs, "", {17, "rro", 2, 1, 3, "axis:i epsilon:f stash_type:i"}) \
  X(LeakyRelu, Unary, "16:bfloat16", {6, "r", 1, 1, 1, "alpha:f"}) \
  X(Less, Broadcasting | Comparison, "13:bfloat16", {7, "rr", 2, 1, 1, ""}) \
  X(LessOrEqual, Broadcasting | Comparison, "16:bfloat16", {12, "rr", 2, 1, 1, ""}) \
  X(LinearAttention, Superlinear, "", \
    {27, "rrrooo", 3, 2, 2, "chunk_size:i kv_num_heads!i q_num_heads!i scale:f update_rule:s"}) \
  X(Log, Unary, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(LogSoftmax, Pure, "13:bfloat16", {1, "r", 1, 1, 1, "axis:i"}) \
  X(Loop, Loop, "13:seq 16:bfloat16,optional 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "oov", 3, 1, -1, "body!g"}, \
    {11, "oov", 2, 1, -1, "body!g"}) \
  X(LpNormalization, Pure, "22:bfloat16", {1, "r", 1, 1, 1, "axis:i p:i"}) \
  X(LpPool, Superlinear, "22:bfloat16", \
    {2, "r", 1, 1, 1, "auto_pad:s kernel_shape!I p:i pads:I strides:I"}, \
    {18, "r", 1, 1, 1, "auto_pad:s ceil_mode:i dilations:I kernel_shape!I p:i pads:I strides:I"}) \
  X(MatMul, Product, "13:bfloat16", {1, "rr", 2, 1, 1, ""}) \
  X(MatMulInteger, Pure, "", {10, "rroo", 2, 1, 1, ""}) \
  X(Max, Broadcasting | Commutative | Idempotent, "12:int16,int32,int64,int8,uint16,uint32,uint64,uint8 13:bfloat16", \
    {6, "v", 1, 1, 1, ""}) \
  X(MaxPool, Ordering | Superlinear, "12:int8,uint8 22:bfloat16", \
    {1, "r", 1, 1, 1, "auto_pad:s kernel_shape!I pads:I strides:I"}, \
    {8, "r", 1, 1, 2, "auto_pad:s kernel_shape!I pads:I storage_order:i strides:I"}, \
    {10, "r", 1, 1, 2, "auto_pad:s ceil_mode:i dilations:I kernel_shape!I pads:I storage_order:i strides:I"}) \
  X(MaxRoiPool, Superlinear, "22:bfloat16", {1, "rr", 2, 1, 1, "pooled_shape!I spatial_scale:f"}) \
  X(MaxUnpool, Pure, "22:bfloat16", {9, "rro", 2, 1, 1, "kernel_shape!I pads:I strides:I"}) \
  X(Mean, Broadcasting | Commutative, "13:bfloat16", {6, "v", 1, 1, 1, ""}) \
  X(MeanVarianceNormalization, Pure, "13:bfloat16", {9, "r", 1, 1, 1, "axes:I"}) \
  X(MelWeightMatrix, Pure, "", {17, "rrrrr", 5, 1, 1, "output_datatype:i"}) \
  X(Min, Broadcasting | Commutative | Idempotent, "12:int16,int32,int64,int8,uint16,uint32,uint64,uint8 13:bfloat16", \
    {6, "v", 1, 1, 1, ""}) \
  X(Mish, Unary, "22:bfloat16", {18, "r", 1, 1, 1, ""}) \
  X(Mod, Broadcasting, "13:bfloat16", {10, "rr", 2, 1, 1, "fmod:i"}) \
  X(Mul, Broadcasting | Commutative, "13:bfloat16 14:int16,int8,uint16,uint8", {7, "rr", 2, 1, 1, ""}) \
  X(Multinomial, Random, "22:bfloat16", {7, "r", 1, 1, 1, "dtype:i sample_size:i seed:f"}) \
  X(Neg, Unary | Involution, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(NegativeLogLikelihoodLoss, Pure, "22:bfloat16", {12, "rro", 2, 1, 1, "ignore_index:i reduction:s"}) \
  X(NonMaxSuppression, DataDependent | Superlinear, "", {10, "rrooo", 2, 1, 1, "center_point_box:i"}) \
  X(NonZero, DataDependent, "13:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Not, Unary | Involution, "", {1, "r", 1, 1, 1, ""}) \
  X(OneHot, Pure, "", {9, "rrr", 3, 1, 1, "axis:i"}) \
  X(Optional, Pure, "", {15, "o", 0, 1, 1, "type:y"}) \
  X(OptionalGetElement, Pure, "18:tensor 18@i0:seq", {15, "r", 1, 1, 1, ""}) \
  X(OptionalHasElement, Pure, "18:seq,tensor", {15, "r", 1, 1, 1, ""}, {18, "o", 0, 1, 1, ""}) \
  X(Or, Broadcasting | Commutative | Idempotent, "", {7, "rr", 2, 1, 1, ""}) \
  X(PRelu, Pure, "16:bfloat16", {7, "rr", 2, 1, 1, ""}) \
  X(Pad, Pure, "13:bfloat16,bool,complex128,complex64,string 21:4bit,float8 23:float4e2m1 24:float8e8m0 25:2bit", \
    {2, "r", 1, 1, 1, "mode:s pads!I value:f"}, \
    {11, "rro", 2, 1, 1, "mode:s"}, \
    {18, "rroo", 2, 1, 1, "mode:s"}) \
  X(Pow, Broadcasting, "12:int16,int32,int64,int8,uint16,uint32,uint64,uint8 13:bfloat16 15@i1:bfloat16", \
    {7, "rr", 2, 1, 1, ""}) \
  X(QLinearConv, Superlinear, "", \
    {10, "rrrrrrrro", 8, 1, 1, "auto_pad:s dilations:I group:i kernel_shape:I pads:I strides:I"}) \
  X(QLinearMatMul, Pure, "21:bfloat16,float16,float8", {10, "rrrrrrrr", 8, 1, 1, ""}) \
  X(QuantizeLinear, Ordering, \
    "19:bfloat16,float16,float8 19@i1:int32 21:4bit,int16,uint16 23:float4e2m1 24:float8e8m0 25:2bit", \
    {10, "rro", 2, 1, 1, ""}, \
    {13, "rro", 2, 1, 1, "axis:i"}, \
    {19, "rro", 2, 1, 1, "axis:i saturate:i"}, \
    {21, "rro", 2, 1, 1, "axis:i block_size:i output_dtype:i saturate:i"}, \
    {23, "rro", 2, 1, 1, "axis:i block_size:i output_dtype:i precision:i saturate:i"}) \
  X(RMSNormalization, Normalization, "", {23, "rr", 2, 1, 1, "axis:i epsilon:f stash_type:i"}) \
  X(RNN, Recurrent | Superlinear, "22:bfloat16", \
    {7, "rrrooo", 3, 0, 2, "activation_alpha:F activation_beta:F activations:S clip:f direction:s hidden_size:i"}, \
    {14, "rrrooo", 3, 0, 2, \
     "activation_alpha:F activation_beta:F activations:S clip:f direction:s hidden_size:i layout:i"}) \
  X(RandomNormal, Random, "22:bfloat16", {1, "", 0, 1, 1, "dtype:i mean:f scale:f seed:f shape!I"}) \
  X(RandomNormalLike, Random, "22:bfloat16", {1, "r", 1, 1, 1, "dtype:i mean:f scale:f seed:f"}) \
  X(RandomUniform, Random, "22:bfloat16", {1, "", 0, 1, 1, "dtype:i high:f low:f seed:f shape!I"}) \
  X(RandomUniformLike, Random, "22:bfloat16", {1, "r", 1, 1, 1, "dtype:i high:f low:f seed:f"}) \
  X(Range, Pure, "27:bfloat16,float16", {11, "rrr", 3, 1, 1, ""}, {27, "rrr", 3, 1, 1, "stash_type:i"}) \
  X(Reciprocal, Unary, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(ReduceL1, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceL2, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceLogSum, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceLogSumExp, Reduction | Ordering, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceMax, Reduction | Ordering, "12:int8,uint8 13:bfloat16 20:bool", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceMean, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceMin, Reduction | Ordering, "12:int8,uint8 13:bfloat16 20:bool", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceProd, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceSum, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {13, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(ReduceSumSquare, Reduction, "13:bfloat16", \
    {1, "r", 1, 1, 1, "axes:I keepdims:i"}, \
    {18, "ro", 1, 1, 1, "keepdims:i noop_with_empty_axes:i"}) \
  X(RegexFullMatch, Unary, "", {20, "r", 1, 1, 1, "pattern:s"}) \
  X(Relu, Unary | Idempotent, "13:bfloat16 14:int16,int32,int64,int8", {6, "r", 1, 1, 1, ""}) \
  X(Reshape, View, "13:bfloat16 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {5, "rr", 2, 1, 1, ""}, \
    {14, "rr", 2, 1, 1, "allowzero:i"}) \
  X(Resize, Pure, "13:bfloat16", \
    {10, "rr", 2, 1, 1, "mode:s"}, \
    {11, "rrro", 3, 1, 1, \
     "coordinate_transformation_mode:s cubic_coeff_a:f exclude_outside:i extrapolation_value:f mode:s " \
     "nearest_mode:s"}, \
    {13, "rooo", 1, 1, 1, \
     "coordinate_transformation_mode:s cubic_coeff_a:f exclude_outside:i extrapolation_value:f mode:s " \
     "nearest_mode:s"}, \
    {18, "rooo", 1, 1, 1, \
     "antialias:i axes:I coordinate_transformation_mode:s cubic_coeff_a:f exclude_outside:i extrapolation_value:f" \
     " keep_aspect_ratio_policy:s mode:s nearest_mode:s"}) \
  X(ReverseSequence, Selection, "", {10, "rr", 2, 1, 1, "batch_axis:i time_axis:i"}) \
  X(RoiAlign, Superlinear, "22:bfloat16", \
    {10, "rrr", 3, 1, 1, "mode:s output_height:i output_width:i sampling_ratio:i spatial_scale:f"}, \
    {16, "rrr", 3, 1, 1, \
     "coordinate_transformation_mode:s mode:s output_height:i output_width:i sampling_ratio:i spatial_scale:f"}) \
  X(RotaryEmbedding, Pure, "", {23, "rrro", 3, 1, 1, "interleaved:i num_heads:i rotary_embedding_dim:i"}) \
  X(Round, Unary | Idempotent, "22:bfloat16", {11, "r", 1, 1, 1, ""}) \
  X(STFT, Superlinear, "", {17, "rroo", 2, 1, 1, "onesided:i"}) \
  X(Scan, Loop, "16:bfloat16 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {8, "ov", 2, 1, -1, "body!g directions:I num_scan_inputs!i"}, \
    {9, "v", 1, 1, -1, \
     "body!g num_scan_inputs!i scan_input_axes:I scan_input_directions:I scan_output_axes:I " \
     "scan_output_directions:I"}) \
  X(Scatter, Pure, "", {9, "rrr", 3, 1, 1, "axis:i"}) \
  X(ScatterElements, Pure, "13:bfloat16", {11, "rrr", 3, 1, 1, "axis:i"}, {16, "rrr", 3, 1, 1, "axis:i reduction:s"}) \
  X(ScatterND, Pure, "13:bfloat16", {11, "rrr", 3, 1, 1, ""}, {16, "rrr", 3, 1, 1, "reduction:s"}) \
  X(Selu, Unary, "22:bfloat16", {6, "r", 1, 1, 1, "alpha:f gamma:f"}) \
  X(SequenceAt, Pure, "", {11, "rr", 2, 1, 1, ""}) \
  X(SequenceConstruct, Pure, "", {11, "v", 1, 1, 1, ""}) \
  X(SequenceEmpty, Pure, "", {11, "", 0, 1, 1, "dtype:i"}) \
  X(SequenceErase, Pure, "", {11, "ro", 1, 1, 1, ""}) \
  X(SequenceInsert, Pure, "", {11, "rro", 2, 1, 1, ""}) \
  X(SequenceLength, Pure, "", {11, "r", 1, 1, 1, ""}) \
  X(SequenceMap, Loop, "", {17, "rv", 1, 1, -1, "body!g"}) \
  X(Shape, Pure, "13:bfloat16 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "r", 1, 1, 1, ""}, \
    {15, "r", 1, 1, 1, "end:i start:i"}) \
  X(Shrink, Unary, "", {9, "r", 1, 1, 1, "bias:f lambd:f"}) \
  X(Sigmoid, Unary, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(Sign, Unary | Idempotent | Ordering, "13:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Sin, Unary, "22:bfloat16", {7, "r", 1, 1, 1, ""}) \
  X(Sinh, Unary, "22:bfloat16", {9, "r", 1, 1, 1, ""}) \
  X(Size, Pure, "13:bfloat16 19:float8 21:4bit 23:float4e2m1 24:float8e8m0 25:2bit", {1, "r", 1, 1, 1, ""}) \
  X(Slice, Selection, "13:bfloat16", {1, "r", 1, 1, 1, "axes:I ends!I starts!I"}, {10, "rrroo", 3, 1, 1, ""}) \
  X(Softmax, Pure, "13:bfloat16", {1, "r", 1, 1, 1, "axis:i"}) \
  X(SoftmaxCrossEntropyLoss, SideOutputs, "13:bfloat16", {12, "rro", 2, 1, 2, "ignore_index:i reduction:s"}) \
  X(Softplus, Unary, "22:bfloat16", {1, "r", 1, 1, 1, ""}) \
  X(Softsign, Unary, "22:bfloat16", {1, "r", 1, 1, 1, ""}) \
  X(SpaceToDepth, Rearrangement, "13:bfloat16", {1, "r", 1, 1, 1, "blocksize!i"}) \
  X(Split, Selection, "13:bfloat16", \
    {2, "r", 1, 1, -1, "axis:i split:I"}, \
    {13, "ro", 1, 1, -1, "axis:i"}, \
    {18, "ro", 1, 1, -1, "axis:i num_outputs:i"}) \
  X(SplitToSequence, Pure, "24:bfloat16", {11, "ro", 1, 1, 1, "axis:i keepdims:i"}) \
  X(Sqrt, Unary, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(Squeeze, View, "13:bfloat16 21:4bit,float8 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "r", 1, 1, 1, "axes:I"}, \
    {13, "ro", 1, 1, 1, ""}) \
  X(StringConcat, Broadcasting, "", {20, "rr", 2, 1, 1, ""}) \
  X(StringNormalizer, DataDependent, "", \
    {10, "r", 1, 1, 1, "case_change_action:s is_case_sensitive:i locale:s stopwords:S"}) \
  X(StringSplit, DataDependent, "", {20, "r", 1, 2, 2, "delimiter:s maxsplit:i"}) \
  X(Sub, Broadcasting, "13:bfloat16 14:int16,int8,uint16,uint8", {7, "rr", 2, 1, 1, ""}) \
  X(Sum, Broadcasting | Commutative, "13:bfloat16", {6, "v", 1, 1, 1, ""}) \
  X(SwiGLU, Pure, "", {28, "rr", 2, 1, 1, "alpha:f"}) \
  X(Swish, Unary, "", {24, "r", 1, 1, 1, "alpha:f"}) \
  X(Tan, Unary, "22:bfloat16", {7, "r", 1, 1, 1, ""}) \
  X(Tanh, Unary, "13:bfloat16", {6, "r", 1, 1, 1, ""}) \
  X(TensorScatter, Pure, "", {24, "rro", 2, 1, 1, "axis:i mode:s"}) \
  X(TfIdfVectorizer, Pure, "", \
    {9, "r", 1, 1, 1, \
     "max_gram_length!i max_skip_count!i min_gram_length!i mode!s ngram_counts!I ngram_indexes!I pool_int64s:I " \
     "pool_strings:S weights:F"}) \
  X(ThresholdedRelu, Unary, "22:bfloat16", {10, "r", 1, 1, 1, "alpha:f"}) \
  X(Tile, Rearrangement, "13:bfloat16", {6, "rr", 2, 1, 1, ""}) \
  X(TopK, Ordering, "24:bfloat16", \
    {1, "r", 1, 2, 2, "axis:i k!i"}, \
    {10, "rr", 2, 2, 2, "axis:i"}, \
    {11, "rr", 2, 2, 2, "axis:i largest:i sorted:i"}) \
  X(Transpose, Rearrangement, "13:bfloat16 21:4bit,float8 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "r", 1, 1, 1, "perm:I"}) \
  X(Trilu, Pure, "", {14, "ro", 1, 1, 1, "upper:i"}) \
  X(Unique, Ordering | DataDependent | SideOutputs, "", {11, "r", 1, 1, 4, "axis:i sorted:i"}) \
  X(Unsqueeze, View, "13:bfloat16 21:4bit,float8 23:float4e2m1 24:float8e8m0 25:2bit", \
    {1, "r", 1, 1, 1, "axes!I"}, \
    {13, "rr", 2, 1, 1, ""}) \
  X(Upsample, Pure, "", {7, "r", 1, 1, 1, "mode:s scales!F"}, {9, "rr", 2, 1, 1, "mode:s"}) \
  X(Where, Broadcasting, "16:bfloat16", {9, "rrr", 3, 1, 1, ""}) \
  X(Xor, Broadcasting | Commutative, "", {7, "rr", 2, 1, 1, ""})
// clang-format on
