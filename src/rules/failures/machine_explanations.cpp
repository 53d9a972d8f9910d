#include <array>

#include "rules/failures/explanation.h"

namespace compilescope {
namespace {

using enum FailureKind;

constexpr auto kMachineExplanations = std::to_array<Explanation>({
    {kNoCxxCompiler,
     "Inductor builds its CPU kernels with a C++ compiler, and finds none that runs.",
     "Install one (apt install g++, dnf install gcc-c++ or xcode-select --install), or point CXX "
     "at one that exists. A slim container image has none."},
    {kNoMsvc,
     "Inductor needs MSVC's cl.exe together with the INCLUDE and LIB folders of its standard "
     "library and the Windows SDK. Putting cl.exe on PATH does not set those.",
     "Start Python, or the notebook server, from the x64 Native Tools Command Prompt, or run "
     "vcvars64.bat first.",
     "If there is no such prompt, install the Visual Studio Build Tools with \"Desktop development "
     "with C++\"."},
    {kNoCCompiler,
     "Triton builds a small launcher with a C compiler when the job runs, and finds none.",
     "Install one (apt install gcc), or point CC at one. PyTorch's \"runtime\" container images "
     "may have none."},
    {kUnfitCompiler,
     "The compiler is too old for the options and code that PyTorch gives it, or is faulty.",
     "Install a newer GCC or Clang, and point CXX and CC at it. On a cluster, load its module in "
     "the job's script."},
    {kCompilerLanguage, "PyTorch cannot read what the compiler prints in another language.",
     "Add the English language pack in the Visual Studio Installer, and set VSLANG=1033. With GCC, "
     "set LC_ALL=C."},
    {kNoPythonHeaders,
     "Kernels are built as Python extensions, and this Python lacks its development files.",
     "Install those of the job's Python version (apt install python3.X-dev, dnf install "
     "python3.X-devel), or use a Python from conda or uv, which has them. An embedded Python on "
     "Windows needs the include and libs folders of a full one."},
    {kNoOpenMp, "Inductor's CPU kernels use OpenMP, which this compiler lacks.",
     "Install it (brew install libomp, conda install llvm-openmp or apt install libomp-dev); on "
     "macOS, point OMP_PREFIX at it.",
     "Point CXX at GCC, which brings its own."},
    {kNoGpuHeaders, "The compiler does not find {}, which belongs to the GPU's toolkit.",
     "Install the toolkit's development package in the version that PyTorch was built for, and add "
     "the folder that holds the header to CPATH. With conda, that is targets/x86_64-linux/include "
     "in the environment.",
     "", "a header"},
    {kNoSystemHeaders, "The compiler runs, but does not find {}.",
     "Install the development files of the C and C++ libraries (apt install build-essential, or "
     "xcode-select --install). If the compiler came from conda or a module, activate that in the "
     "job's shell, or point CXX and CC at the system's.",
     "", "its standard library"},
    {kNoLibcuda,
     "Triton links its launcher against the NVIDIA driver's libcuda.so, and does not find it. Many "
     "containers have only libcuda.so.1.",
     "Supply libcuda.so: make it a link to the driver's libcuda.so.1, which `ldconfig -p` lists, "
     "or add the CUDA toolkit's lib64/stubs folder to LIBRARY_PATH.",
     "If libcuda.so.1 is not listed, give the container its GPUs and run ldconfig, or name the "
     "driver's folder in TRITON_LIBCUDA_PATH."},
    {kNoLibrary, "The linker does not find the library {}.",
     "Install its development package, or add the folder that holds it to LIBRARY_PATH.", "",
     "that it names"},
    {kOldLibstdcxx,
     "The kernel was built for a newer libstdc++ than the one that Python has loaded, which is "
     "often conda's.",
     "Update that one (conda install -c conda-forge libstdcxx-ng), or point CXX at a compiler from "
     "the same environment. Then delete the cache folder."},
    {kNoDll, "Windows cannot load Triton, or a module that was just built, for want of a DLL.",
     "Install the current Visual C++ Redistributable, and replace any older msvcp140.dll or "
     "vcruntime140.dll beside python.exe. Then delete the Triton and Inductor cache folders, which "
     "may hold modules built for another Python or CUDA."},
    {kSpacedPath, "A space has cut one of the paths in the compiler's command in two.",
     "Move the Python environment, and TORCHINDUCTOR_CACHE_DIR, to folders without a space in "
     "their paths."},
    {kTritonBuild,
     "Triton could not build its launcher. The compiler wrote the reason to standard error, above "
     "the traceback, and this log lacks it.",
     "Report on the job's whole standard error. The usual reasons are a missing Python.h (install "
     "python3.X-dev) and a missing libcuda.so (link it to the driver's libcuda.so.1)."},
    {kNoTriton,
     "Inductor writes its GPU kernels in Triton, which is missing or cannot be imported.",
     "Reinstall torch with its dependencies, which brings the Triton that it was built for. On "
     "Windows that is the separate package triton-windows. `python -c \"import triton\"` shows why "
     "an installed one fails."},
    {kTritonMismatch, "The installed Triton is not the version that this PyTorch was built for.",
     "Uninstall every Triton package, and install the version that torch requires; `pip check` "
     "names it. Another package has often replaced it."},
    {kNoDriver, "Triton finds no GPU driver in this process.",
     "Check torch.cuda.is_available() in the same process. Give the container or the Ray actor a "
     "GPU, and see that CUDA_VISIBLE_DEVICES is not empty."},
    {kOldGpu, "Triton does not support this GPU, so Inductor cannot make kernels for it.",
     "Run without torch.compile on this GPU, or with backend=\"cudagraphs\", which needs no "
     "Triton."},
    {kGpuToolkit, "The ptxas that Triton brings does not fit this GPU or its driver.",
     "For a new GPU, install a PyTorch that was built for it, or point TRITON_PTXAS_PATH at the "
     "ptxas of a CUDA toolkit that knows it. For an old driver, update it, or install a PyTorch "
     "for the CUDA version that nvidia-smi shows."},
    {kUnsupportedPlatform, "This PyTorch cannot compile on this Python or system.",
     "Use the Python version before this one, or a PyTorch that lists yours as supported by "
     "torch.compile."},
    {kUnsupportedDevice, "This PyTorch's Inductor generates no code for the device.",
     "Use the backend that the device's own package registers, such as openxla, or else "
     "backend=\"aot_eager\". Apple's GPUs need torch 2.8."},
    {kNoModule, "Compiling imports {}, which this environment lacks.",
     "Install the package that has it. An eager run may never import it.", "", "a module"},
    {kBrokenInstall,
     "Part of PyTorch's compiler is missing, or does not fit a package that it imports.",
     "Run `pip check`, and reinstall torch in a clean environment. After an upgrade, restart the "
     "notebook's kernel."},
    {kUnreadablePath,
     "PyTorch looked for nvcc, and a folder on PATH may not be read. That is common under WSL.",
     "Take the unreadable folders off PATH, or put the CUDA toolkit's bin folder first."},
    {kCacheDenied,
     "Compiled kernels are written to a cache folder and loaded from it, and this user may not do "
     "both there.",
     "Point TORCHINDUCTOR_CACHE_DIR and TRITON_CACHE_DIR at a folder of your own, on a disk that "
     "is not mounted noexec. In a container whose user has no name, set USER too."},
    {kCacheDamaged,
     "A file in the compile cache is missing, half written or in use. That happens when processes "
     "share a cache, most of all over a network, or when one was killed.",
     "Delete the cache folder. If the error returns, give each process its own "
     "TORCHINDUCTOR_CACHE_DIR and TRITON_CACHE_DIR on a local disk."},
    {kDiskFull, "The disk that holds the compile cache or the temporary files is full.",
     "Free some space, or point TORCHINDUCTOR_CACHE_DIR, TRITON_CACHE_DIR and TMPDIR at a larger "
     "disk."},
    {kLongPath, "A path in the compile cache is longer than the system allows.",
     "Point TORCHINDUCTOR_CACHE_DIR and TRITON_CACHE_DIR at a short path, or enable long paths in "
     "Windows. TORCHINDUCTOR_UNIQUE_KERNEL_NAMES=0 shortens the files' names."},
    {kWorkerDied,
     "A compile worker or the C++ compiler was killed, most often for lack of memory: each rank "
     "starts up to 32 workers.",
     "Set TORCHINDUCTOR_COMPILE_THREADS=1. That needs far less memory, and shows the real error if "
     "there is another."},
    {kDaemonProcess, "Inductor starts compile workers, which a daemonic process may not do.",
     "Set TORCHINDUCTOR_COMPILE_THREADS=1, or TORCHINDUCTOR_WORKER_START=subprocess."},
});

}  // namespace

std::span<const Explanation> machine_explanations() {
  return kMachineExplanations;
}

}  // namespace compilescope
