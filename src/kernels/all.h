/* The bodies of all kernels, for back ends. */
#ifndef AMG_KERNELS_ALL_H
#define AMG_KERNELS_ALL_H

#include "kernels/apply.h"
#include "kernels/border.h"
#include "kernels/cg.h"
#include "kernels/classical.h"
#include "kernels/components.h"
#include "kernels/dense.h"
#include "kernels/fields.h"
#include "kernels/fixed_rows.h"
#include "kernels/floating.h"
#include "kernels/krylov.h"
#include "kernels/links.h"
#include "kernels/list.h"
#include "kernels/modes.h"
#include "kernels/poisson.h"
#include "kernels/product.h"
#include "kernels/prolongator.h"
#include "kernels/reorder.h"
#include "kernels/replay.h"
#include "kernels/scaling.h"
#include "kernels/schwarz.h"
#include "kernels/trials.h"
#include "kernels/vetting.h"

#endif
