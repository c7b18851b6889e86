"""Tests of the C functions that stand for no operator: handles, accessors and containers."""

import ctypes
import functools
import itertools
import tempfile
import unittest
from ctypes import byref, c_bool, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import torch

from tests.operators.calls import Call
from tests.operators.entry_points import EntryPoint, Invocation, entry_points, find_op
from tests.operators.runtime import CallError, Runtime, int64s


class _Case(unittest.TestCase):
    runtime: Runtime

    def setUp(self) -> None:
        self.get, self.call = self.runtime.get, self.runtime.call
        self.tensor = torch.arange(40.0).view(4, 10)[1:, 2:8:2]
        self.handle = self.runtime.to_handle(self.tensor)

    def assert_holds(self, handle: c_void_p, expected: torch.Tensor) -> None:
        actual = self.runtime.to_tensor(handle)
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_stride=True)

    def address(self, handle: c_void_p) -> int:
        return self.get(c_void_p, "aoti_torch_get_data_ptr", handle).value


class Handles(_Case):
    def test_accessors(self) -> None:
        tensor = self.tensor
        for name, kind, expected in (
            ("get_dim", c_int64, tensor.dim()),
            ("get_numel", c_int64, tensor.numel()),
            ("get_storage_size", c_int64, tensor.untyped_storage().nbytes()),
            ("get_storage_numel", c_int64, 40),
            ("get_storage_offset", c_int64, tensor.storage_offset()),
            ("get_dtype", c_int32, self.runtime.codes[tensor.dtype]),
            ("get_layout", c_int32, self.runtime.codes[tensor.layout]),
            ("get_device_type", c_int32, self.runtime.function("aoti_torch_device_type_cpu")()),
            ("get_device_index", c_int32, tensor.get_device()),
            ("is_contiguous", c_bool, False),
            ("is_defined", c_bool, True),
        ):
            self.assertEqual(
                self.get(kind, f"aoti_torch_{name}", self.handle).value, expected, name
            )
        for name, method in (("size", tensor.size), ("stride", tensor.stride)):
            function = f"aoti_torch_get_{name}"
            for dim in (0, -1):
                found = self.get(c_int64, function, self.handle, c_int64(dim))
                self.assertEqual(found.value, method(dim))
            self.assertRaises(CallError, self.get, c_int64, function, self.handle, c_int64(2))
        for name in ("torch_get_const_data_ptr", "torch_get_mutable_data_ptr"):
            self.assertEqual(self.get(c_void_p, name, self.handle).value, self.address(self.handle))

    def test_aliases_share_memory(self) -> None:
        assigned = self.get(c_void_p, "aoti_torch_new_uninitialized_tensor")
        self.assertFalse(self.get(c_bool, "torch_has_storage", assigned))
        self.assertRaises(CallError, self.call, "torch_set_requires_grad", assigned, False)
        self.call("aoti_torch_assign_tensors", self.handle, assigned)
        self.assertTrue(self.get(c_bool, "torch_has_storage", assigned))
        self.call("torch_set_requires_grad", assigned, False)
        for alias in (
            assigned,
            self.get(c_void_p, "aoti_torch_new_tensor_handle", self.handle),
            self.get(c_void_p, "aoti_torch_assign_tensors_out", self.handle),
        ):
            self.assert_holds(alias, self.tensor)
            self.assertEqual(self.address(alias), self.address(self.handle))

    def test_clones_do_not(self) -> None:
        for name, expected in (("", self.tensor.clone()), ("_preserve_strides", self.tensor)):
            clone = self.get(c_void_p, f"aoti_torch_clone{name}", self.handle)
            self.assert_holds(clone, expected)
            self.assertNotEqual(self.address(clone), self.address(self.handle))

    def test_copies_broadcast_and_convert(self) -> None:
        first, second = torch.tensor([1, 2, 3]), torch.tensor([[True], [False], [True]])
        self.call("aoti_torch_copy_", self.handle, self.runtime.to_handle(first), 0)
        self.assert_holds(self.handle, self.tensor.copy_(first))
        self.call("aoti_torch_tensor_copy_", self.runtime.to_handle(second), self.handle)
        self.assert_holds(self.handle, self.tensor.copy_(second))

    def test_views_stay_in_bounds(self) -> None:
        def as_strided(*sizes: int) -> c_void_p:
            strides = int64s([1, 3])
            return self.get(c_void_p, "aoti_torch_as_strided", self.handle, int64s(sizes), strides)

        def from_pool(offset: int) -> c_void_p:
            view = self.runtime.codes[torch.float32], c_int64(1), int64s([4]), int64s([2])
            function = "aoti_torch__alloc_from_pool"
            return self.get(c_void_p, function, self.handle, c_int64(offset), *view)

        self.assert_holds(as_strided(2, 5), self.tensor.as_strided((2, 5), (1, 3)))
        self.assertRaises(CallError, as_strided, 2, 50)
        self.assert_holds(from_pool(8), self.tensor.as_strided((4,), (2,), 14))
        self.assertRaises(CallError, from_pool, 800)

    def test_blobs_are_borrowed(self) -> None:
        tensor, codes = self.tensor, self.runtime.codes
        data = tensor.untyped_storage().data_ptr()
        geometry = c_int64(2), int64s(tensor.shape), int64s(tensor.stride()), c_int64(12)
        freed: list[int] = []
        deleter = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(lambda data, _: freed.append(data))
        layout = codes[torch.strided], None, c_int64(0)
        for name, rest in (
            ("aoti_torch_create_tensor_from_blob", ()),
            ("aoti_torch_create_tensor_from_blob_v2", layout),
            ("torch_from_blob", (*layout, deleter, None)),
        ):
            blob = c_void_p()
            self.call(
                name, c_void_p(data), *geometry, codes[tensor.dtype], 0, 0, byref(blob), *rest
            )
            self.assert_holds(blob, tensor)
            self.assertEqual((self.address(blob), freed), (tensor.data_ptr(), []))
            self.runtime.release(blob)
        self.assertEqual(freed, [data])


class _Complex64(ctypes.Structure):
    _fields_ = (("real", ctypes.c_float), ("imag", ctypes.c_float))


class _Complex128(ctypes.Structure):
    _fields_ = (("real", ctypes.c_double), ("imag", ctypes.c_double))


class Scalars(_Case):
    def test_to_and_from_tensors(self) -> None:
        arguments: dict[str, Any] = {
            "bool": c_bool(True),
            "float16": None,
            "bfloat16": None,
            "float32": ctypes.c_float(-2.5),
            "float64": ctypes.c_double(0.1),
            "complex64": _Complex64(1.5, -2),
            "complex128": _Complex128(0.1, -2),
        }
        for bits in (8, 16, 32, 64):
            arguments[f"int{bits}"] = getattr(ctypes, f"c_int{bits}")(3 - 2 ** (bits - 1))
            arguments[f"uint{bits}"] = getattr(ctypes, f"c_uint{bits}")(2**bits - 3)
        for name, argument in arguments.items():
            dtype = getattr(torch, name)
            tensor = torch.tensor(-2.5, dtype=dtype) if argument is None else None
            if tensor is None:
                tensor = torch.frombuffer(argument, dtype=dtype).reshape(())
                function = f"aoti_torch_scalar_to_tensor_{name}"
                self.assert_holds(self.get(c_void_p, function, argument), tensor)
            if name != "complex128":
                kind, function = ctypes.c_char * dtype.itemsize, f"aoti_torch_item_{name}"
                item = self.get(kind, function, self.runtime.to_handle(tensor))
                self.assertEqual(item.raw, bytes(tensor.untyped_storage().tolist()), name)
                self.assertRaises(CallError, self.get, kind, function, self.handle)

    def test_constants_are_pytorchs(self) -> None:
        pytorch = ctypes.CDLL("libtorch_cpu.so")
        for name in self.runtime.names:
            if name.startswith("torch_dtype_"):
                self.assertEqual(self.runtime.function(name)(), getattr(pytorch, name)(), name)
        element_size = self.runtime.function("aoti_torch_dtype_element_size", c_size_t)
        for dtype, code in self.runtime.codes.items():
            if isinstance(dtype, torch.dtype):
                self.assertEqual(element_size(code), dtype.itemsize)
        version = self.runtime.function("aoti_torch_abi_version", c_uint64)()
        self.assertTrue(torch.__version__.startswith(f"{version >> 56}.{version >> 48 & 255}."))

    def test_tags_are_distinct(self) -> None:
        tags = [name for name in self.runtime.names if name.startswith("torch_tag_")]
        self.assertEqual(len({self.runtime.function(name)() for name in tags}), len(tags))

    def test_grad_mode_is_remembered(self) -> None:
        for enabled in (True, False):
            self.runtime.function("aoti_torch_grad_mode_set_enabled", None)(enabled)
            is_enabled = self.runtime.function("aoti_torch_grad_mode_is_enabled", c_bool)
            self.assertEqual(is_enabled(), enabled)


class StableAbi(_Case):
    def test_lists(self) -> None:
        items = self.get(c_void_p, "torch_new_list_reserve_size", c_size_t(1))
        for value in (5, 6):
            self.call("torch_list_push_back", items, c_uint64(value))
        self.call("torch_list_set_item", items, c_size_t(0), c_uint64(7))
        size = self.get(c_size_t, "torch_list_size", items).value
        found = [self.get(c_uint64, "torch_list_get_item", items, c_size_t(i)) for i in range(size)]
        self.assertEqual([item.value for item in found], [7, 6])
        self.assertRaises(CallError, self.get, c_uint64, "torch_list_get_item", items, c_size_t(2))
        self.call("torch_delete_list", items)

    def test_strings(self) -> None:
        text = self.get(c_void_p, "torch_new_string_handle", b"abcdef", c_size_t(3))
        self.assertEqual(self.get(c_size_t, "torch_string_length", text).value, 3)
        self.assertEqual(self.get(c_char_p, "torch_string_c_str", text).value, b"abc")
        self.call("torch_delete_string", text)

    def test_cells(self) -> None:
        cell = self.get(ctypes.POINTER(c_uint64), "torch_new_stable_ivalue")
        self.assertEqual(cell[0], 0)
        self.call("torch_delete_stable_ivalue", cell)
        self.assertRaises(CallError, self.call, "torch_delete_stable_ivalue", None)

    def test_device_strings_and_error_messages(self) -> None:
        kind, index = c_uint32(), c_int32()
        parse = self.runtime.function("torch_parse_device_string")
        self.assertEqual(parse(b"cuda:3", byref(kind), byref(index)), 0)
        cuda = self.runtime.function("aoti_torch_device_type_cuda")()
        self.assertEqual((kind.value, index.value), (cuda, 3))
        self.assertNotEqual(parse(b"abacus", byref(kind), byref(index)), 0)
        for name in ("torch_exception_get_what", "torch_exception_get_what_without_backtrace"):
            self.assertIn(b"abacus", self.runtime.function(name, c_char_p)())

    def test_parallel_for_covers_its_range(self) -> None:
        covered: list[int] = []
        threads: list[int] = []

        @ctypes.CFUNCTYPE(None, c_int64, c_int64, c_void_p)
        def body(first: int, last: int, _data: None) -> None:
            covered.extend(range(first, last))
            threads.append(self.get(c_uint32, "torch_get_thread_idx").value)

        self.call("torch_parallel_for", c_int64(3), c_int64(90), c_int64(1), body, None)
        self.assertEqual(sorted(covered), list(range(3, 90)))
        self.assertLess(max(threads), self.get(c_uint32, "torch_get_num_threads").value)


class ByName(_Case):
    def test_each_c_function_of_an_aten_op_is_a_built_in_op(self) -> None:
        ops = {entry.op_name for entry in entry_points(self.runtime)}
        self.assertEqual({op for op in ops if op.startswith("aten::")} - self.runtime.names, set())

    def test_declared_schemas_are_pytorchs(self) -> None:
        for text in self.runtime.schemas:
            schema = torch._C.parse_schema(text)
            self.assertEqual(str(schema), str(find_op(text.partition("(")[0])._schema))


class WithoutSamples(_Case):
    """Built-in ops that PyTorch has only for a GPU, or that read a file."""

    def run_op(self, name: str, outs: list[torch.Tensor], /, **arguments: Any) -> Any:
        with Invocation(self.runtime, EntryPoint(name, name)) as invocation:
            return invocation.run(Call(arguments), outs)[0]

    def test_products_sum_in_the_dtype_of_their_result(self) -> None:
        for name, batch in (("aten::mm.dtype_out", ()), ("aten::bmm.dtype_out", (2,))):
            a, b = torch.randn(*batch, 3, 50).bfloat16(), torch.randn(*batch, 50, 4).bfloat16()
            expected = a.float() @ b.float()
            outs = [torch.empty_like(expected)]
            multiply = functools.partial(self.run_op, name, outs, self=a, mat2=b)
            torch.testing.assert_close(multiply(out_dtype=torch.float32), expected)
            self.assertRaises(CallError, multiply, out_dtype=torch.int32)

    def test_from_file(self) -> None:
        with tempfile.NamedTemporaryFile() as file:
            file.write(bytes(range(24)))
            file.flush()
            unset = dict.fromkeys(("shared", "layout", "device", "pin_memory"))
            read = functools.partial(self.run_op, "aten::from_file", [], dtype=torch.int32, **unset)
            expected = torch.from_file(file.name, size=5, dtype=torch.int32)
            torch.testing.assert_close(read(filename=file.name, size=5), expected)
            self.assertRaises(CallError, read, filename=file.name, size=7)
            self.assertRaises(CallError, read, filename=f"{file.name}.absent", size=1)


class Modes(_Case):
    def test_inference_mode_guards_nest(self) -> None:
        is_enabled = self.runtime.function("torch_is_inference_mode_enabled", c_bool)
        before = is_enabled()
        outer = self.get(c_void_p, "torch_create_inference_mode_guard", True)
        inner = self.get(c_void_p, "torch_create_inference_mode_guard", False)
        seen = [is_enabled()]
        for guard in (inner, outer):
            self.call("torch_delete_inference_mode_guard", guard)
            seen.append(is_enabled())
        self.assertEqual(seen, [False, True, before])
        self.assertFalse(self.runtime.function("torch_is_warn_always_enabled", c_bool)())

    def test_no_tensor_has_a_lazy_flag(self) -> None:
        for name in ("torch_is_conj", "torch_is_neg", "torch_is_inference"):
            self.assertFalse(self.get(c_bool, name, self.handle))
            self.assertRaises(CallError, self.get, c_bool, name, None)

    def test_no_generator_can_be_had(self) -> None:
        self.assertRaises(CallError, self.get, c_void_p, "torch_new_generator_handle", None)
        device = byref(c_int32())
        self.assertRaises(CallError, self.get, c_int32, "torch_generator_get_device", None, device)

    def test_capabilities_are_pytorchs(self) -> None:
        kinds: dict[type, Any] = {
            bool: ("bool", c_bool),
            int: ("int", c_int64),
            str: ("string", c_char_p),
        }
        for key, expected in torch.cpu.get_capabilities().items():
            suffix, kind = kinds[type(expected)]
            value, function = kind(), f"torch_get_cpu_capability_{suffix}"
            self.assertTrue(self.get(c_bool, function, key.encode(), byref(value)), key)
            if kind is c_bool or key == "architecture":
                found = value.value.decode() if kind is c_char_p else value.value
                self.assertEqual(found, expected, key)
        read = functools.partial(self.get, c_bool, "torch_get_cpu_capability_int")
        self.assertFalse(read(b"no such key", byref(c_int64())))
        self.assertRaises(CallError, read, b"avx2", byref(c_int64()))


class Blas(_Case):
    """The operands are parts of wider matrices, so that a wrong leading dimension shows."""

    def test_brgemm(self) -> None:
        codes = self.runtime.codes
        for left, right, total in (
            (torch.float32, torch.float32, torch.float32),
            (torch.bfloat16, torch.bfloat16, torch.float32),
            (torch.float16, torch.float16, torch.float32),
            (torch.uint8, torch.int8, torch.int32),
        ):
            a, b = torch.randint(9, (5, 11)).to(left), torch.randint(-9, 9, (8, 7)).to(right)
            vnni = b.view(-1, 4 // b.itemsize, 7).transpose(1, 2).contiguous()
            for add, is_vnni in itertools.product((False, True), repeat=2):
                c = torch.randint(9, (5, 9)).to(total)
                expected = c.clone()
                expected[:, :6] = c[:, :6] * add + a[:, :8].to(total) @ b[:, :6].to(total)
                sizes = map(c_int64, (5, 6, 8, 11, 7, 9))
                data = (c_void_p(x.data_ptr()) for x in (a, vnni if is_vnni else b, c))
                dtypes = codes[left], codes[right], codes[total]
                self.call("torch_cpublas_brgemm", *sizes, *dtypes, add, *data, is_vnni)
                torch.testing.assert_close(c, expected)
        self.call("torch_cpublas_brgemm_release", False)
        self.assertFalse(self.get(c_bool, "torch_cpublas_could_pack", codes[torch.bfloat16]))

    def test_gemm_is_pytorchs(self) -> None:
        name = "torch_cpublas_gemm_no_downcast_float64"
        forms = [
            self.runtime.function(f"torch_transpose_type_{form}")()
            for form in ("no_transpose", "transpose", "conj_transpose")
        ]
        dtypes = torch.float32, torch.float64, torch.bfloat16, torch.complex64
        for dtype, *transpositions in itertools.product(dtypes, forms, forms):
            a, b = torch.randn(2, 8, 8, dtype=dtype)
            start = torch.randn(8, 8, dtype=torch.promote_types(dtype, torch.float32))
            results = [start.clone(), start.clone()]
            functions = self.runtime.function(name), getattr(ctypes.CDLL("libtorch_cpu.so"), name)
            for function, c in zip(functions, results, strict=True):
                first, second, third = ((c_void_p(x.data_ptr()), c_int64(8)) for x in (a, b, c))
                head = 0, self.runtime.codes[dtype], *transpositions, *map(c_int64, (3, 4, 5))
                alpha, beta = ctypes.c_double(0.5), ctypes.c_double(2)
                self.assertEqual(function(*head, alpha, *first, *second, beta, *third), 0)
            torch.testing.assert_close(*results)


def failures(runtime: Runtime) -> list[str]:
    _Case.runtime = runtime
    result = unittest.TestResult()
    for case in _Case.__subclasses__():
        unittest.defaultTestLoader.loadTestsFromTestCase(case).run(result)
    return [f"{test.id()}\n{trace}" for test, trace in result.errors + result.failures]
