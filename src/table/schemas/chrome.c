#include "table/schemas/chrome.h"

PFL_DEFINE_TABLES(pfl_chrome_tables, PFL_CHROME_TABLES);

enum pfl_torch_role pfl_torch_role_of(struct pfl_str category)
{
    // Those with a capital are of PyTorch 1.
    static const struct {
        const char *category;
        enum pfl_torch_role role;
    } roles[] = {
        {"cpu_op", PFL_TORCH_OPERATOR},
        {"Operator", PFL_TORCH_OPERATOR},
        {"user_annotation", PFL_TORCH_ANNOTATION},
        {"cuda_runtime", PFL_TORCH_API_CALL},
        {"cuda_driver", PFL_TORCH_API_CALL},
        {"xpu_runtime", PFL_TORCH_API_CALL},
        {"xpu_driver", PFL_TORCH_API_CALL},
        {"privateuse1_runtime", PFL_TORCH_API_CALL},
        {"privateuse1_driver", PFL_TORCH_API_CALL},
        {"Runtime", PFL_TORCH_API_CALL},
        {"kernel", PFL_TORCH_KERNEL},
        {"Kernel", PFL_TORCH_KERNEL},
        {"gpu_memcpy", PFL_TORCH_MEMORY},
        {"gpu_memset", PFL_TORCH_MEMORY},
        {"Memcpy", PFL_TORCH_MEMORY},
        {"Memset", PFL_TORCH_MEMORY},
        {"gpu_user_annotation", PFL_TORCH_DEVICE_NOTE},
        {"cuda_sync", PFL_TORCH_DEVICE_NOTE},
        {"xpu_sync", PFL_TORCH_DEVICE_NOTE},
        {"cuda_event", PFL_TORCH_DEVICE_NOTE},
        {"cuda_profiler_range", PFL_TORCH_DEVICE_NOTE},
        {"mtia_ccp_events", PFL_TORCH_DEVICE_NOTE},
        {"mtia_insight", PFL_TORCH_DEVICE_NOTE},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (pfl_str_is(category, roles[i].category))
            return roles[i].role;
    return PFL_TORCH_OTHER;
}
