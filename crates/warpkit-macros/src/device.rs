//! `#[device]`.

use crate::{names::*, native::Native, twin::Twin};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{visit_mut::VisitMut, *};

pub fn expand(options: TokenStream, mut item: Item) -> Result<TokenStream> {
    // warpkit's twins of std's methods have no native copy, which would compete with std's.
    let twins_only = match parse2::<Option<Ident>>(options)? {
        Some(option) if option == "twins_only" => true,
        Some(option) => return Err(Error::new_spanned(option, "`#[device]` takes no options")),
        None => false,
    };
    let mut beside = TokenStream::new();
    let original = item.clone();
    Native.visit_item_mut(&mut item);
    match (&original, &mut item) {
        (Item::Fn(function), _) => beside = free_twin(function)?,
        (Item::Impl(original), Item::Impl(block)) => {
            block
                .items
                .retain(|it| !(twins_only && matches!(it, ImplItem::Fn(_))));
            for member in &original.items {
                let ImplItem::Fn(ImplItemFn {
                    attrs,
                    vis,
                    sig,
                    block: body,
                    ..
                }) = member
                else {
                    continue;
                };
                let mut twins = member_function(attrs, vis, sig, Some(body))?;
                // A trait brings its own forwarding methods.
                if block.trait_.is_none() {
                    twins.extend(forwarders(attrs, vis, sig, &Generics::default()));
                }
                block.items.push(ImplItem::Verbatim(twins));
            }
            if block.trait_.is_some() && !twins_only {
                block.items.push(parse_quote!(
                    const IMPL_NEEDS_DEVICE_ATTRIBUTE: () = ();
                ));
            }
        }
        (Item::Trait(original), Item::Trait(block)) => {
            block
                .items
                .retain(|it| !(twins_only && matches!(it, TraitItem::Fn(_))));
            for member in &original.items {
                let TraitItem::Fn(TraitItemFn {
                    attrs,
                    sig,
                    default,
                    ..
                }) = member
                else {
                    continue;
                };
                let vis = &Visibility::Inherited;
                let mut twins = member_function(attrs, vis, sig, default.as_ref())?;
                twins.extend(forwarders(attrs, vis, sig, &original.generics));
                block.items.push(TraitItem::Verbatim(twins));
            }
            if !twins_only {
                // Without it, a plain impl could override a method and keep the default's twin.
                block.items.push(parse_quote!(
                    #[doc(hidden)]
                    const IMPL_NEEDS_DEVICE_ATTRIBUTE: ();
                ));
            }
        }
        _ => {
            return Err(Error::new_spanned(
                item,
                "`#[device]` goes on a fn, an impl or a trait",
            ));
        }
    }
    Ok(quote!(#item #beside))
}

/// A type of the function's name holds the twin, so that `use` brings in both.
fn free_twin(
    ItemFn {
        attrs,
        vis,
        sig,
        block,
    }: &ItemFn,
) -> Result<TokenStream> {
    let (name, head) = (&sig.ident, head(attrs, vis));
    let twin = function(attrs, vis, format_ident!("{FREE_TWIN}"), sig, Some(block))?;
    let conditions = conditions(attrs);
    Ok(quote!(#head enum #name {} #conditions impl #name { #twin }))
}

fn member_function(
    attrs: &[Attribute],
    vis: &Visibility,
    sig: &Signature,
    body: Option<&Block>,
) -> Result<TokenStream> {
    function(
        attrs,
        vis,
        member_twin("fn", &sig.ident),
        &with_named_borrow(sig),
        body,
    )
}

/// Names the lifetime that a result takes from `&self`. A twin has no `self` to take it from, and
/// a forwarder's is a dummy, which the result outlives.
fn with_named_borrow(sig: &Signature) -> Signature {
    struct Elided(bool);
    impl VisitMut for Elided {
        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert(parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, reference);
        }
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                (*lifetime, self.0) = (parse_quote!('__self), true);
            }
        }
    }
    let (mut sig, mut elided) = (sig.clone(), Elided(false));
    if let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut()
        && let Some((_, None)) = receiver.reference
    {
        elided.visit_return_type_mut(&mut sig.output);
        if elided.0 {
            *receiver.ty = parse_quote!(&'__self Self);
            sig.generics.params.insert(0, parse_quote!('__self));
        }
    }
    sig
}

fn conditions(attrs: &[Attribute]) -> TokenStream {
    let conditions = attrs.iter().filter(|it| it.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

fn head(attrs: &[Attribute], vis: &Visibility) -> TokenStream {
    let (conditions, quiet) = (conditions(attrs), quiet());
    quote!(#conditions #[doc(hidden)] #quiet #vis)
}

fn output(sig: &Signature) -> TokenStream {
    match &sig.output {
        ReturnType::Default => val(&parse_quote!(())),
        ReturnType::Type(_, ty) => val(ty),
    }
}

/// The twin of a function or method. A trait's required method has no `body`.
fn function(
    attrs: &[Attribute],
    vis: &Visibility,
    name: Ident,
    sig: &Signature,
    body: Option<&Block>,
) -> Result<TokenStream> {
    if let Some(keyword) = sig.asyncness {
        return Err(unsupported(keyword, "`async`"));
    }
    let (generics, bounds, output) = (&sig.generics, &sig.generics.where_clause, output(sig));
    let (names, typed) = parameters(sig);
    let types = typed.iter().map(|it| val(&it.ty));
    let inputs = typed.iter().zip(&names);
    let mut inputs: Vec<_> = inputs
        .map(|(it, name)| ((*it.pat).clone(), quote!(#name)))
        .collect();
    let this = sig.receiver().map(|receiver| {
        let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
        inputs.push((parse_quote!(#mutability __self), quote!(__this)));
        let ty = val(&receiver.ty);
        quote!(__this: #ty,)
    });
    let code = body.map_or(quote!(;), |body| {
        Twin::default().function(inputs, &parse_quote!(#body))
    });
    // As in Rust, this makes a fault name the caller's line.
    let tracks = attrs.iter().find(|it| it.path().is_ident("track_caller"));
    let head = head(attrs, vis);
    // A twin runs once, so an optimiser's time on it is wasted.
    let cold = body.map(|_| quote!(#[cold]));
    Ok(
        quote!(#tracks #cold #head fn #name #generics(#this #(#names: #types),*) -> #output #bounds #code),
    )
}

/// Methods that are called on a dummy, so that rustc's own lookup finds a method's twin.
fn forwarders(
    attrs: &[Attribute],
    vis: &Visibility,
    sig: &Signature,
    of_trait: &Generics,
) -> TokenStream {
    let sig = &with_named_borrow(sig);
    let Some(receiver) = sig.receiver() else {
        return TokenStream::new();
    };
    let (generics, bounds, output) = (&sig.generics, &sig.generics.where_clause, output(sig));
    let (names, typed) = parameters(sig);
    let types = typed.iter().map(|it| val(&it.ty));
    let [twin, take, method] = ["fn", "receiver", "method"].map(|it| member_twin(it, &sig.ident));
    // Rust prefers a method that takes `self` to one that borrows it, so the lookup must see which.
    let (how, on) = match (&receiver.reference, receiver.mutability) {
        (None, _) => (quote!(read()), quote!(self)),
        (_, None) => (quote!(reference()), quote!(&self)),
        _ => (quote!(variable().reference()), quote!(&self)),
    };
    let borrow = generics
        .lifetimes()
        .filter(|it| it.lifetime.ident == "__self");
    let bounds = bounds.iter().flat_map(|it| &it.predicates);
    let (head, erased) = (head(attrs, vis), quote!(::warpkit::__trace::Val<()>));
    // The two lookups must agree on the trait's parameters, of which only the second can infer any.
    let linked = of_trait.type_params().map(|it| &it.ident);
    let taken = quote!(::warpkit::__trace::Val<(#(*const #linked,)*)>);
    let (forwarded, this) = (forwarded(generics), retyped(quote!(this)));
    quote!(
        #[track_caller]
        #head fn #take(#on, place: #erased) -> #taken where Self: Sized { place.peel().#how.retype() }
        #[track_caller]
        #head fn #method #generics(#on, this: #taken, #(#names: #types),*) -> #output
        where Self: Sized #(+ #borrow)*, #(#bounds,)*
        {
            Self::#twin::<#forwarded>(#this, #(#names),*)
        }
    )
}
